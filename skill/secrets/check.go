package secrets

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/series"
	"github.com/skillpm/skillpm/skill"
)

// Check refuses a tree that holds a secret, naming the places.
func Check(tree *skill.Tree) error {
	found := make([][]Finding, len(tree.Files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range tree.Files {
		group.Go(func() error {
			content, err := file.Open()
			if err != nil {
				return err
			}
			defer content.Close()
			found[i], err = Scan(file.Path, content)
			return err
		})
	}
	err := group.Wait()
	findings := slices.Concat(found...)
	if err != nil || len(findings) == 0 {
		return err
	}
	return fault.Refuse("there seems to be a secret in %s", series.Few(findings, 10)).
		Hint("remove it, or list the file under `exclude` in %s; if it is no secret, write %s on that line", skill.ManifestFile, Marker)
}
