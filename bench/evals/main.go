//go:build linux

// Evals measures what the publish gate costs with each judge, against a mock model.
//
//	SKILLPM_TEST_CLAUDE=/path/to/claude go run ./bench/evals
//
// It publishes a skill with 20 cases as a dry run, changes the skill's body, and
// does so again. The mock answers at once and always agrees with the labels, so the
// figures are the judge's own cost, without a model's time.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/testenv"
)

const caseCount = 20

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	claude := os.Getenv("SKILLPM_TEST_CLAUDE")
	if !filepath.IsAbs(claude) {
		return errors.New("set SKILLPM_TEST_CLAUDE to the absolute path of the claude program from npm")
	}
	dir, err := os.MkdirTemp("", "skillpm-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	bin := filepath.Join(dir, "bin")
	noPolicy := "-X github.com/skillpm/skillpm/signing/policy.organisationFile=" + filepath.Join(dir, "policy.yaml")
	if output, err := exec.Command("go", "build", "-ldflags", noPolicy, "-o", bin+"/", "github.com/skillpm/skillpm/cmd/skillpm").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	if err := os.Symlink(claude, filepath.Join(bin, "claude")); err != nil {
		return err
	}
	model := testenv.StartModel()
	defer model.Close()
	// A dry run asks only whether the version is taken.
	registry := httptest.NewServer(http.NotFoundHandler())
	defer registry.Close()

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "judge\trun\tqueries\tcalls\twall ms\tCPU ms\tlargest process MiB\tall processes MiB")
	for _, judge := range []string{"api", "claude"} {
		home := filepath.Join(dir, judge)
		for _, round := range []string{"first", "new body"} {
			if err := writeSkill(filepath.Join(home, "notes"), round); err != nil {
				return err
			}
			command := exec.Command(filepath.Join(bin, "skillpm"), "publish", "notes", "--dry-run", "--judge", judge,
				"--version", "1.0.0", "--to", registry.Listener.Addr().String()+"/skills")
			command.Dir, command.Env = home, append(model.Env(), "HOME="+home, "TMPDIR="+home, "PATH="+bin)
			queries, calls := model.Queries(), len(model.Requests())
			cost, err := measure(command)
			if err != nil {
				return err
			}
			fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\t%d\t%d\n", judge, round, model.Queries()-queries, len(model.Requests())-calls,
				cost.wall.Milliseconds(), cost.cpu.Milliseconds(), cost.largestKiB>>10, cost.totalKiB>>10)
		}
	}
	return table.Flush()
}

func writeSkill(dir, body string) error {
	var cases []eval.Case
	for i := range caseCount / 2 {
		cases = append(cases,
			eval.Case{Query: fmt.Sprintf("Write up meeting %d MOCK:word=minutes", i), ShouldTrigger: true},
			eval.Case{Query: fmt.Sprintf("Book room %d", i)})
	}
	return errors.Join(
		atomicfile.Write(filepath.Join(dir, "SKILL.md"), []byte("---\nname: notes\ndescription: Writes minutes.\n---\n"+body), 0o644),
		atomicfile.Write(filepath.Join(dir, eval.DefaultCasesFile), eval.FormatCases(cases), 0o644))
}

// A cost covers a command and its children.
type cost struct {
	wall, cpu  time.Duration
	largestKiB int64 // the peak resident size of any one process
	totalKiB   int64 // the peak of all together, with shared pages counted once
}

func measure(command *exec.Cmd) (cost, error) {
	var c cost
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	start := time.Now()
	if err := command.Start(); err != nil {
		return c, err
	}
	finished := make(chan error)
	go func() { finished <- command.Wait() }()
	for samples := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-samples:
			c.totalKiB = max(c.totalKiB, proportionalKiB(strconv.Itoa(command.Process.Pid)))
		case err := <-finished:
			if err != nil {
				return c, fmt.Errorf("%s: %w\n%s", command, err, &output)
			}
			state := command.ProcessState
			c.wall, c.cpu = time.Since(start), state.UserTime()+state.SystemTime()
			if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
				c.largestKiB = usage.Maxrss
			}
			c.totalKiB = max(c.totalKiB, c.largestKiB) // a short run ends before the first sample
			return c, nil
		}
	}
}

// proportionalKiB sums the proportional set size of a process and its descendants.
// One that has just ended counts as nothing.
func proportionalKiB(pid string) (total int64) {
	rollup, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup")
	_, size, _ := strings.Cut(string(rollup), "\nPss:")
	_, _ = fmt.Sscan(size, &total)
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += proportionalKiB(child)
		}
	}
	return total
}
