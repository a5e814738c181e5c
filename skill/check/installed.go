package check

import "github.com/skillpm/skillpm/skill"

// Installed is the part of Run that matters where a skill already is: its
// frontmatter, line endings and home paths. It skips the hashing, the links
// and the upload rules, so it is quick enough for every skill that a user has.
func Installed(tree *skill.Tree) ([]Finding, error) {
	in := &inspection{tree: tree, counts: map[string]int{}}
	for _, step := range []func() error{in.checkDocuments, in.checkFields} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	for _, file := range tree.Files {
		data, whole, err := readText(file)
		if err != nil {
			return nil, err
		}
		in.checkScript(file.Path, data, whole)
		in.checkHomePaths(file.Path, data)
	}
	return in.findings, nil
}
