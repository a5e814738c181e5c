package cli

import (
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testenv"
)

// A scriptModel is a mock model, and how many of its requests a script has looked at.
type scriptModel struct {
	*testenv.Model
	seen int
}

func init() {
	scriptCommand("serve-model", func(ts *testscript.TestScript, _ []string) {
		model := &scriptModel{Model: testenv.StartModel()}
		ts.Defer(model.Close)
		worldOf(ts).model = model
		for _, setting := range model.Env() {
			name, value, _ := strings.Cut(setting, "=")
			ts.Setenv(name, value)
		}
	})
	scriptCommand("model-calls [COUNT]", func(ts *testscript.TestScript, args []string) {
		model := worldOf(ts).model
		requests := model.Requests()[model.seen:]
		model.seen += len(requests)
		for _, request := range requests {
			fmt.Fprintf(ts.Stdout(), "model %s, tools %v\n%s", request.Model, request.Tools, request.Text)
		}
		if len(args) > 0 && args[0] != fmt.Sprint(len(requests)) {
			ts.Fatalf("the model got %d calls, not %s", len(requests), args[0])
		}
	})
}
