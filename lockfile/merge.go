package lockfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/fault"
)

// mergeMaps joins two maps key by key. Where one side left the original alone,
// the other's change or deletion wins. Otherwise a value beats its absence, and
// a key with two values is disputed and keeps ours. Without an original
// nothing is known to be deleted, so the result is the union.
func mergeMaps[V any](original, our, their map[string]V, equal func(V, V) bool) (merged map[string]V, disputed []string) {
	unchanged := func(key string, value V) bool {
		old, ok := original[key]
		return ok && equal(old, value)
	}
	merged = map[string]V{}
	for key, value := range our {
		if _, kept := their[key]; kept || !unchanged(key, value) {
			merged[key] = value
		}
	}
	for key, value := range their {
		switch rival, both := our[key]; {
		case unchanged(key, value), both && equal(rival, value):
		case !both, unchanged(key, rival):
			merged[key] = value
		default:
			disputed = append(disputed, key)
		}
	}
	slices.Sort(disputed)
	return merged, disputed
}

// joinPins makes one lock of a merge's sides, or of ours alone. It drops no name,
// since one side may have removed what the other still needs.
func joinPins(sides [3]pinsByName) *Lock {
	lock := &Lock{Skills: make(map[string]Entry, len(sides[ours])), Merged: sides[theirs] != nil, Rivals: map[string]Entry{}}
	all := sides[ours]
	for name, entries := range sides[theirs] {
		all[name] = append(all[name], entries...)
	}
	for name, entries := range all {
		if len(entries) > 1 {
			lock.Merged = true
			sortPins(entries, sides[base][name])
			if i := slices.IndexFunc(entries, func(e Entry) bool { return !e.Equal(entries[0]) }); i >= 0 {
				lock.Rivals[name] = entries[i]
			}
		}
		lock.Skills[name] = entries[0]
	}
	if lock.Merged {
		// Git may have dropped a dependency's entry, which must be resolved again.
		for _, entries := range []map[string]Entry{lock.Skills, lock.Rivals} {
			for name, entry := range entries {
				entry.Dependencies = slices.DeleteFunc(entry.Dependencies, func(dependency string) bool { return all[dependency] == nil })
				entries[name] = entry
			}
		}
	}
	return lock
}

// sortPins puts new pins before the original, then higher versions before lower.
func sortPins(entries, original []Entry) {
	age := func(e Entry) int {
		if len(original) == 1 && original[0].Equal(e) {
			return 1
		}
		return 0
	}
	version := func(e Entry) *semver.Version { return semver.MustParse(cmp.Or(e.Version, "0.0.0-0")) }
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Or(age(a)-age(b), version(b).Compare(version(a))) })
}

func mergeWants(r reader, file *conflicts) (*Wants, error) {
	sides, err := parseSides(file, r.wants)
	if err != nil {
		return nil, err
	}
	original := sides[base]
	if original == nil {
		original = &Wants{}
	}
	skills, disputed := mergeMaps(original.Skills, sides[ours].Skills, sides[theirs].Skills, Want.Equal)
	settings, disputedSettings := mergeMaps(original.settings(), sides[ours].settings(), sides[theirs].settings(), slices.Equal)
	if disputed = append(disputedSettings, disputed...); len(disputed) > 0 {
		return nil, fault.New("%s: the two sides of a merge disagree about %s", r, strings.Join(disputed, ", ")).
			Hint("delete just the entry that you do not want, then run `skillpm install`, which merges the rest")
	}

	// The values are settled. What remains is to find the text that Marshal
	// will bring into line with them, and that loses the least.
	var merged *Wants
	for _, choose := range []func(hunk) []string{bothSides, oursWithTheirComments, func(h hunk) []string { return h.sides[ours] }} {
		if merged, err = r.wants(file.settle(choose)); err == nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	merged.Skills, merged.Merged = skills, true
	merged.Registry, merged.Agents, merged.Map = strings.Join(settings["registry"], ""), settings["agents"], settings["map"] != nil
	return merged, nil
}

// settings returns the top-level keys that are set, in a form that merges as
// the skills do.
func (w *Wants) settings() map[string][]string {
	settings := map[string][]string{}
	if w.Registry != "" {
		settings["registry"] = []string{w.Registry}
	}
	if len(w.Agents) > 0 {
		settings["agents"] = w.Agents
	}
	if w.Map {
		settings["map"] = []string{"true"}
	}
	return settings
}

// bothSides puts their lines after ours, as a person would. Lines with which
// both sides start are written once.
func bothSides(h hunk) []string {
	our, their := h.sides[ours], h.sides[theirs]
	head := 0
	for head < min(len(our), len(their)) && our[head] == their[head] {
		head++
	}
	return slices.Concat(our, their[head:])
}

// oursWithTheirComments is for sides that name the same key, and so cannot be
// joined as they are. Comments that only they have get lines of their own.
func oursWithTheirComments(h hunk) []string {
	known := map[string]bool{"": true}
	for _, line := range slices.Concat(h.sides[ours], h.sides[base]) {
		known[commentOn(line)] = true
	}
	lines := slices.Clone(h.sides[ours])
	for _, line := range h.sides[theirs] {
		if comment := commentOn(line); !known[comment] {
			indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
			ending := line[len(strings.TrimRight(line, "\r\n")):]
			lines = append(lines, indent+comment+ending)
		}
	}
	return lines
}

// commentOn returns the comment on a line of YAML, or "".
func commentOn(line string) string {
	for i := 0; i < len(line); i++ {
		startsWord := i == 0 || strings.IndexByte(" \t[{,", line[i-1]) >= 0
		switch {
		case startsWord && line[i] == '#':
			return strings.TrimSpace(line[i:])
		case startsWord && (line[i] == '"' || line[i] == '\''):
			i += quotedLength(line[i:]) - 1
		}
	}
	return ""
}
