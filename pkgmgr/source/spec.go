// Package source finds and fetches skills that are not in a registry: in a
// folder, an archive, a git repository, or a site's well-known index.
//
// [Parse] turns any spelling of a source, a registry's included, into a [Spec].
// A [Fetcher] opens a Spec as a [Source], which lists its skills and gives the
// files of each with a pin for the lock, and [Fetcher.Restore] gets the same
// files back from that pin.
package source

import (
	"net/url"
	"path"
	"strings"

	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/signing/policy"
)

// Kind is a kind of source.
type Kind string

// The kinds of source.
const (
	Folder   Kind = "folder"
	Archive  Kind = "archive"
	OCI      Kind = "oci"
	Git      Kind = "git"
	Download Kind = "url"
	Index    Kind = "index"
)

// Spec is a source, understood.
type Spec struct {
	Kind Kind
	// Location is an absolute path, an OCI repository or a URL.
	Location string

	Range  string // of versions, or of a git repository's version tags
	Ref    string // an OCI tag, or a git branch, tag or commit
	Digest string // of an OCI manifest
	Latest bool   // the newest release is asked for, as by @latest

	// Path is a folder inside the source, or a name in an index.
	Path string
	// Skill is the name of the skill wanted, if the spelling gave one.
	Skill string
	// RefAndPath is what follows /tree/ in a browser's URL. Only the
	// repository's refs can tell where the one ends and the other begins.
	RefAndPath string
}

// IsLocal reports whether the source is a path on this machine.
func (s Spec) IsLocal() bool { return s.Kind == Folder || s.Kind == Archive }

const gitHub = "https://github.com/"

// Want returns the spelling for skills.yaml. A local path is absolute; it is
// for the caller to make it relative.
func (s Spec) Want() lockfile.Want {
	want := lockfile.Want{Source: s.Location, Path: s.Path}
	switch s.Kind {
	case OCI:
		if host, _, _ := strings.Cut(s.Location, "/"); !looksLikeHost(host) || isForge(host) {
			want.Source = "oci://" + s.Location
		}
		want.Source = strings.TrimRight(want.Source+":"+s.Ref, ":")
		want.Source = strings.TrimRight(want.Source+"@"+s.Range+s.Digest, "@")
	case Git:
		if repository, ok := strings.CutPrefix(s.Location, gitHub); ok {
			// Not if the short spelling is something else, as owner/x.skill is a file.
			short := path.Join(repository, s.Path)
			if read, err := Parse(short, Context{}); err == nil && read == (Spec{Kind: Git, Location: s.Location, Path: s.Path}) {
				want = lockfile.Want{Source: short}
			}
		}
		if revision := s.Ref + s.Range; revision != "" {
			want.Source += "#" + revision
		}
	default:
	}
	return want
}

// String returns the source in one piece, for messages.
func (s Spec) String() string {
	want := s.Want()
	if want.Path == "" {
		return want.Source
	}
	return want.Source + " (" + want.Path + ")"
}

// Subject returns the source as policies and trusted signers name it.
func (s Spec) Subject() string {
	switch s.Kind {
	case Folder, Archive:
		return policy.Local
	case OCI:
		return s.Location
	case Download:
		return hostAndPath(s.Location)
	case Index:
		site, _, _ := strings.Cut(s.Location, wellKnown)
		return path.Join(hostAndPath(site), s.Path)
	default:
		if strings.HasPrefix(s.Location, "file://") {
			return policy.Local
		}
		return path.Join(strings.TrimSuffix(hostAndPath(s.Location), ".git"), s.Path)
	}
}

func hostAndPath(location string) string {
	if user, rest, ok := strings.Cut(location, "@"); ok && !strings.Contains(user, "/") {
		location = "ssh://" + strings.Replace(rest, ":", "/", 1)
	}
	address, err := url.Parse(location)
	if err != nil {
		return location
	}
	host := strings.ToLower(address.Host)
	if host == policy.Local {
		host += "." // a machine of that name is not this one
	}
	return path.Join(host, address.Path)
}

// Pinned returns the source that a lock entry came from. The lock holds no
// local path, so for a local entry Location is "".
func Pinned(entry lockfile.Entry) Spec {
	switch {
	case entry.OCI != "":
		return Spec{Kind: OCI, Location: entry.OCI, Ref: entry.Tag}
	case entry.Git != "":
		return Spec{Kind: Git, Location: entry.Git, Path: entry.Path}.withRef(entry.Ref)
	case entry.Index != "":
		return Spec{Kind: Index, Location: entry.Index, Path: entry.Path}
	case entry.URL != "":
		return Spec{Kind: Download, Location: entry.URL, Path: entry.Path}
	case entry.Archive:
		return Spec{Kind: Archive, Path: entry.Path}
	}
	return Spec{Kind: Folder}
}

// Admits reports whether entry, under the given name, is a pin of this source.
// For a registry it compares only the repository and any tag or digest: ranges
// are the resolver's business.
func (s Spec) Admits(name string, entry lockfile.Entry) bool {
	pinned := Pinned(entry)
	switch {
	case pinned.Kind != s.Kind:
		return false
	case s.Kind == Folder:
		return true
	case s.Kind != Archive && pinned.Location != s.Location:
		return false
	case s.Kind == OCI:
		return s.Ref == entry.Tag && (s.Digest == "" || s.Digest == entry.Manifest)
	case s.RefAndPath != "":
		return entry.Ref != "" && isUnder(path.Join(entry.Ref, entry.Path), s.RefAndPath)
	case s.Skill != "" && s.Skill != name && s.Skill != path.Base(entry.Path):
		return false
	}
	return s.Ref+s.Range == entry.Ref && isUnder(entry.Path, s.Path)
}

// isUnder reports whether name is dir or lies beneath it. The root is "".
func isUnder(name, dir string) bool {
	return dir == "" || name == dir || strings.HasPrefix(name, dir+"/")
}
