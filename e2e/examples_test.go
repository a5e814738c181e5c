//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"
)

func TestExampleWorkflowsPassActionlint(t *testing.T) {
	examples, err := filepath.Abs("../docs/examples")
	must(t, err)
	workflows, err := filepath.Glob(filepath.Join(examples, "*.yml"))
	must(t, err)
	if len(workflows) == 0 {
		t.Fatal("there is no workflow in docs/examples")
	}
	newUser(t, "actionlint").run("actionlint", workflows...)
}
