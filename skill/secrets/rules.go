package secrets

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"

	"github.com/spf13/viper"
	"github.com/zricethezav/gitleaks/v8/config"
)

// ruleSet is gitleaks' default configuration.
type ruleSet struct {
	rules   []lazyRule
	allowed []*config.Allowlist // exceptions to every rule
}

// A lazyRule is compiled when a file first holds one of its keywords. Of some
// two hundred rules, a skill needs a handful.
type lazyRule struct {
	keywords     [][]byte
	isAssignment bool
	compile      func() (config.Rule, error)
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
	for i, source := range all.Rules {
		rule := lazyRule{compile: sync.OnceValues(func() (config.Rule, error) {
			one, err := (&config.ViperConfig{Rules: all.Rules[i : i+1]}).Translate()
			if err != nil {
				return config.Rule{}, fmt.Errorf("secret rule %s: %w", source.ID, err)
			}
			return one.Rules[source.ID], nil
		})}
		for _, keyword := range source.Keywords {
			rule.keywords = append(rule.keywords, []byte(strings.ToLower(keyword)))
		}
		rule.isAssignment = len(rule.keywords) > 0 && strings.HasPrefix(strings.TrimPrefix(source.Regex, "(?i)"), assignment)
		set.rules = append(set.rules, rule)
	}
	return set, nil
})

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
