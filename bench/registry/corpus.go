package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/skillpm/skillpm/registry/server/servertest"
)

// corpus makes the same skills on every run. Their words are invented, but are
// as unevenly common as a language's, so that some are in nearly every skill.
type corpus struct {
	english, korean []string
}

func newCorpus() *corpus {
	random := rand.New(rand.NewPCG(1, 1))
	c := &corpus{english: make([]string, 100_000), korean: make([]string, 30_000)}
	for i := range c.english {
		for range 2 + random.IntN(3) {
			c.english[i] += string("bcdfghklmnprstvw"[random.IntN(16)]) + string("aeiou"[random.IntN(5)])
		}
	}
	for i := range c.korean {
		for range 2 + random.IntN(3) {
			c.korean[i] += string('가' + 11*random.Int32N(1000))
		}
	}
	return c
}

func (c *corpus) repository(n int) string {
	return fmt.Sprintf("team-%d/%s-%d", n%50, c.english[n%2000], n)
}

// writer returns a source of phrases in one language. One in five is Korean.
func (c *corpus) writer(random *rand.Rand) func(words int) string {
	vocabulary := c.english
	if random.IntN(5) == 0 {
		vocabulary = c.korean
	}
	rank := rand.NewZipf(random, 1.1, 2, uint64(len(vocabulary)-1))
	return func(words int) string {
		phrase := make([]string, words)
		for i := range phrase {
			phrase[i] = vocabulary[rank.Uint64()]
		}
		return strings.Join(phrase, " ")
	}
}

func (c *corpus) query(random *rand.Rand) string { return c.writer(random)(1 + random.IntN(3)) }

// skill is near the median of real ones: three files and about 15 KB.
func (c *corpus) skill(n int) servertest.Skill {
	random := rand.New(rand.NewPCG(2, uint64(n)))
	phrase := c.writer(random)
	var body strings.Builder
	for range 3 + random.IntN(14) {
		fmt.Fprintf(&body, "## %s\n\n%s.\n\n- %s\n- **%s** %s\n\n```\n%s\n```\n\n", phrase(3), phrase(60), phrase(12), phrase(2), phrase(12), phrase(10))
	}
	return servertest.Skill{
		Repository:  c.repository(n),
		Description: phrase(30),
		Body:        body.String(),
		Files:       map[string]string{"references/guide.md": phrase(900)},
	}
}
