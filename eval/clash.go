package eval

import "slices"

// A Clash is one skill taking queries that were meant for another.
type Clash struct {
	Skill   string   `json:"skill"`
	TakenBy string   `json:"taken_by"`
	Queries []string `json:"queries"`
}

// Clashes returns who took the queries that each skill missed, the worst first.
func Clashes(reports []Report) []Clash {
	clashes := []Clash{}
	for _, report := range reports {
		for _, result := range report.Results {
			if result.Pass || !result.ShouldTrigger {
				continue
			}
			for _, rival := range result.TakenBy {
				i := slices.IndexFunc(clashes, func(c Clash) bool { return c.Skill == report.Skill && c.TakenBy == rival })
				if i < 0 {
					i, clashes = len(clashes), append(clashes, Clash{Skill: report.Skill, TakenBy: rival})
				}
				clashes[i].Queries = append(clashes[i].Queries, result.Query)
			}
		}
	}
	slices.SortStableFunc(clashes, func(a, b Clash) int { return len(b.Queries) - len(a.Queries) })
	return clashes
}
