package vet

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/registry"
)

// A Dependency is a skill that another needs, and where to get it.
type Dependency struct {
	Name       string `json:"name"`
	Repository string `json:"repository"`
	Range      string `json:"range"` // "*" for any version
}

// Dependencies says where each of the release's dependencies comes from.
func (v *Vetted) Dependencies() []Dependency {
	if v.Summary == nil {
		return nil
	}
	return Locate(v.Repository, v.Summary.Dependencies, v.Promoted())
}

// Promoted reports whether the release is a copy that `promote` made: it has an
// approval that says it came from somewhere else. The approver need not be
// trusted, since all that follows is that skillpm stays in this namespace.
func (v *Vetted) Promoted() bool {
	return slices.ContainsFunc(v.Evidence.Approvals, func(s Signature) bool { return s.Approval.Source != v.Repository })
}

// Locate maps the dependencies that a skill in repository declares to their
// repositories. A bare name is a sibling in the same namespace. So is every
// dependency of a promoted skill: its signed manifest still names the vendor,
// but `promote` put copies beside it.
func Locate(repository string, declared map[string]string, promoted bool) []Dependency {
	home, _ := registry.Split(repository)
	var dependencies []Dependency
	for _, source := range slices.Sorted(maps.Keys(declared)) {
		namespace, name := registry.Split(strings.TrimPrefix(source, "oci://"))
		if namespace == "" || promoted {
			namespace = home
		}
		dependencies = append(dependencies, Dependency{Name: name, Repository: namespace + "/" + name, Range: cmp.Or(declared[source], "*")})
	}
	return dependencies
}
