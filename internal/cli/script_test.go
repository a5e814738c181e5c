package cli

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/signing/policy"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts, and docs/commands.md")

// scriptCommands and scriptPrograms are what scripts can run beside skillpm and
// testscript's own commands: functions in the test's process, and programs on
// PATH. Each script_*_test.go file adds its own; testdata/script/README.md
// lists them.
var (
	scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){}
	scriptPrograms = map[string]func(){}
)

func TestMain(m *testing.M) {
	scriptPrograms["skillpm"] = func() {
		policy.SetOrganisationFileForTest(filepath.Join(os.Getenv("WORK"), "etc", "policy.yaml"))
		os.Exit(Main())
	}
	testscript.Main(m, scriptPrograms)
}

func TestScript(t *testing.T) {
	samples, err := filepath.Abs("../../testdata/skills")
	if err != nil {
		t.Fatal(err)
	}
	tools := []string{"git", "sh", "cp", "mkdir"}
	if runtime.GOOS == "windows" {
		tools = tools[:1]
	}
	programs := filepath.SplitList(os.Getenv("PATH"))[0] // testscript.Main put it first
	path := programs + string(filepath.ListSeparator) + testenv.Path(t, t.TempDir(), tools...)

	testscript.Run(t, testscript.Params{
		Dir:                "../../testdata/script",
		Cmds:               scriptCommands,
		UpdateScripts:      *update,
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			for _, setting := range testenv.Home(env.T().(testing.TB), filepath.Join(env.WorkDir, "home")) {
				name, value, _ := strings.Cut(setting, "=")
				env.Setenv(name, value)
			}
			env.Setenv("PATH", path)
			env.Setenv("SAMPLES", samples)
			env.Values[worldKey{}] = &world{
				TB:        env.T().(testing.TB),
				servers:   map[string]*testenv.Server{},
				snapshots: map[string]map[string]string{},
			}
			return nil
		},
	})
}

// A world is what one script's commands share. It is also their [testenv.T].
type world struct {
	testing.TB
	servers   map[string]*testenv.Server
	snapshots map[string]map[string]string
	model     *scriptModel
	standIns  []standIn
}

type worldKey struct{}

func worldOf(ts *testscript.TestScript) *world { return ts.Value(worldKey{}).(*world) }

// scriptCommand adds a command that cannot be negated. usage starts with its
// name, and is enforced as a real command's is.
func scriptCommand(usage string, run func(ts *testscript.TestScript, args []string)) {
	name, wanted, _ := strings.Cut(usage, " ")
	least, most := len(strings.Fields(wanted))-strings.Count(wanted, "["), len(strings.Fields(wanted))
	scriptCommands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least || len(args) > most && !strings.Contains(wanted, "…") {
			ts.Fatalf("usage: %s", usage)
		}
		run(ts, args)
	}
}
