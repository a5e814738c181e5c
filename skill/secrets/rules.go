package secrets

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"

	"github.com/spf13/viper"
	"github.com/zricethezav/gitleaks/v8/config"

	"github.com/skillpm/skillpm/internal/keywords"
)

// ruleSet is gitleaks' default configuration.
type ruleSet struct {
	rules    []lazyRule
	keywords *keywords.Index     // a list for each rule
	allowed  []*config.Allowlist // exceptions to every rule
}

// A lazyRule is compiled when a file first comes close to matching it. Of some
// two hundred rules, a skill needs a handful.
type lazyRule struct {
	hasKeywords  bool
	isAssignment bool
	// mayMatch is a quick test, which errs towards yes.
	mayMatch func(text []byte) bool
	compile  func() (config.Rule, error)
}

// anyName starts each rule for an assignment. It lets a match begin up to 50
// letters before the telling part of the name.
const anyName = `[\w.-]{0,50}?`

// vaultToken is the one pattern that neither starts with literal text nor has a
// rare keyword: its "s." ends many a sentence.
const vaultToken = `\b((?:hvs\.[\w-]{90,120}|s\.(?i:[a-z0-9]{24})))`

// quickTest runs a pattern without the start that makes it slow: anyName, which
// keeps 50 matches open at every letter, or a \b, which hides the literal text
// that regexp could skip ahead to. What is left matches wherever the whole does.
func quickTest(pattern string) func([]byte) bool {
	relaxed := strings.TrimPrefix(strings.ReplaceAll(pattern, anyName, ""), `\b`)
	switch {
	case strings.HasPrefix(pattern, vaultToken):
		relaxed = `s\.(?i:[\w-]{24})`
	case relaxed == pattern:
		return func([]byte) bool { return true }
	}
	compile := sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(relaxed) })
	return func(text []byte) bool {
		compiled, err := compile()
		return err != nil || compiled.Match(text)
	}
}

var loadRules = sync.OnceValues(func() (*ruleSet, error) {
	reader := viper.New()
	reader.SetConfigType("toml")
	var all config.ViperConfig
	if err := reader.ReadConfig(strings.NewReader(config.DefaultConfig)); err != nil {
		return nil, err
	}
	if err := reader.Unmarshal(&all); err != nil {
		return nil, err
	}
	withoutRules := all
	withoutRules.Rules, withoutRules.MinVersion = nil, ""
	common, err := withoutRules.Translate()
	if err != nil {
		return nil, err
	}
	// Skills are mostly documentation, where these words mark a stand-in.
	standIns := &config.Allowlist{Regexes: []*regexp.Regexp{
		regexp.MustCompile(`(?i)^[\w.-]{0,20}(?:your[_-]|example|placeholder|changeme|xxxxxx|abc123)[\w.-]{0,40}$`),
		regexp.MustCompile(`^[\w.-]{0,12}(?:123abc|xyz789|789xyz)$`),
		regexp.MustCompile(`^[\w.-]{0,60}\.\.\.$`), // cut off, as in eyJhbGci...
	}}
	set := &ruleSet{allowed: append(common.Allowlists, standIns)}
	words := make([][]string, len(all.Rules))
	for i, source := range all.Rules {
		set.rules = append(set.rules, lazyRule{
			hasKeywords:  len(source.Keywords) > 0,
			isAssignment: len(source.Keywords) > 0 && strings.HasPrefix(strings.TrimPrefix(source.Regex, "(?i)"), anyName+"(?"),
			mayMatch:     quickTest(source.Regex),
			compile:      sync.OnceValues(func() (config.Rule, error) { return compileOnly(&config.ViperConfig{Rules: all.Rules[i : i+1]}) }),
		})
		for _, keyword := range source.Keywords {
			words[i] = append(words[i], strings.ToLower(keyword))
		}
	}
	set.keywords = keywords.New(words)
	return set, nil
})

// compileOnly compiles a configuration of one rule. It keeps stop words from
// gitleaks until that is done: their index would take 8 MB, for a few lookups.
func compileOnly(one *config.ViperConfig) (config.Rule, error) {
	source, stopWords := one.Rules[0], map[int][]string{}
	for i, list := range source.Allowlists {
		if len(list.Regexes) > 0 { // A list must have something left to check.
			stopWords[i], list.StopWords = list.StopWords, nil
		}
	}
	compiled, err := one.Translate()
	if err != nil {
		return config.Rule{}, fmt.Errorf("secret rule %s: %w", source.ID, err)
	}
	rule := compiled.Rules[source.ID]
	for i, words := range stopWords {
		for _, word := range words {
			rule.Allowlists[i].StopWords = append(rule.Allowlists[i].StopWords, strings.ToLower(word))
		}
	}
	return rule, nil
}

// A candidate is one match of a rule's pattern.
type candidate struct {
	path   string
	lines  string // the whole lines that the match touches
	match  string
	secret string
}

// secretOf picks the secret out of a match: the group that the rule names,
// else the first group that matched, else all of it.
func secretOf(rule config.Rule, text []byte, groups []int) string {
	for group := max(rule.SecretGroup, 1); 2*group < len(groups); group++ {
		if start, end := groups[2*group], groups[2*group+1]; start < end {
			return string(text[start:end])
		}
	}
	return string(text[groups[0]:groups[1]])
}

// excusedBy reports whether the allowlist covers the candidate.
func (c candidate) excusedBy(list *config.Allowlist) bool {
	target := c.secret
	switch list.RegexTarget {
	case "match":
		target = c.match
	case "line":
		target = c.lines
	}
	byPath, byPattern := list.PathAllowed(c.path), list.RegexAllowed(target)
	byWord, _ := list.ContainsStopWord(c.secret)
	if list.MatchCondition == config.AllowlistMatchAnd {
		return (byPath || len(list.Paths) == 0) && (byPattern || len(list.Regexes) == 0) && (byWord || len(list.StopWords) == 0)
	}
	return byPath || byPattern || byWord
}

// entropy is Shannon's, in bits a byte: high for a key, low for a placeholder.
func entropy(text string) float64 {
	var counts [256]int
	for _, b := range []byte(text) {
		counts[b]++
	}
	var bits float64
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
