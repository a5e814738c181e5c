package pkgmgr

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/skill"
)

// This file is what the faults_*_test.go files share.

var long = flag.Bool("long", false, "run the long form of each fault test")

const (
	jobVariable = "SKILLPM_TEST_JOB"
	stoppedCode = 9
)

// TestMain lets the test binary stand in for one skillpm command.
func TestMain(m *testing.M) {
	encoded := os.Getenv(jobVariable)
	if encoded == "" {
		m.Run()
		return
	}
	var j job
	err := json.Unmarshal([]byte(encoded), &j)
	if err == nil {
		fmt.Println("started")
		steps := 0
		_, err = j.run(context.Background(), func() {
			if steps++; steps == 1 {
				fmt.Println("writing")
			}
			if steps == j.StopAt {
				os.Exit(stoppedCode)
			}
		})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A job is one command, for this process or another.
type job struct {
	Dir     string
	Scope   scope.Kind
	Command string // install, update, remove, or recover, which only opens the scope
	Args    []string
	Force   bool
	StopAt  int // the write before which a process exits, from 1
}

func (j job) with(command string, args ...string) job {
	j.Command, j.Args = command, args
	return j
}

func (j job) run(ctx context.Context, beforeWrite func()) (*Plan, error) {
	m, err := New()
	if err != nil {
		return nil, err
	}
	m.Dir, m.beforeWrite = j.Dir, beforeWrite
	options := Options{Scope: scope.Choice{Kind: j.Scope}, Force: j.Force, Allow: skill.Capabilities()}
	var plan *Plan
	switch j.Command {
	case "install":
		plan, err = m.Install(ctx, InstallOptions{Options: options, Sources: j.Args})
	case "update":
		plan, err = m.Update(ctx, UpdateOptions{Options: options, Names: j.Args})
	case "remove":
		plan, err = m.Remove(ctx, options, j.Args...)
	default:
		var w *workspace
		if w, err = m.openWorkspace(ctx, options.Scope, readWrite); err == nil {
			plan = &Plan{workspace: w}
		}
	}
	if err != nil {
		return nil, err
	}
	return plan, errors.Join(plan.Apply(), plan.Unfinished(), plan.Close())
}

func (j job) must(t *testing.T) *Plan {
	t.Helper()
	plan, err := j.run(t.Context(), nil)
	if err != nil {
		t.Fatalf("%s %v: %v", j.Command, j.Args, err)
	}
	return plan
}

func (j job) process(t *testing.T) *exec.Cmd {
	encoded, err := json.Marshal(j)
	succeed(t, err)
	self, err := os.Executable()
	succeed(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env = append(os.Environ(), jobVariable+"="+string(encoded), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// stopAt runs the job in a process that exits before the given write, and
// reports whether it got that far.
func (j job) stopAt(t *testing.T, step int) (stopped bool) {
	t.Helper()
	j.StopAt = step
	cmd := j.process(t)
	output, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != stoppedCode {
		t.Fatalf("%s, to stop at step %d: %v\n%s", j.Command, step, err, output)
	}
	return err != nil
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// link makes a symbolic link, where the system lets this user.
func link(t *testing.T, target, path string) {
	t.Helper()
	succeed(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.RemoveAll(path)))
	if err := os.Symlink(target, path); err != nil {
		t.Skip(err)
	}
}

func appendTo(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

func skillDocument(name, body string) string {
	return "---\nname: " + name + "\ndescription: Does " + name + ", " + body + ".\n---\n" + body + "\n"
}

// A state is the contents of some folders, by absolute path with slashes. Of a
// state folder it has only the record.
type state map[string]string

func stateOf(t *testing.T, roots ...string) state {
	t.Helper()
	found := state{}
	for _, root := range roots {
		for name, content := range testenv.Contents(t, root) {
			if !strings.Contains(name, skill.StateFolder) || strings.HasSuffix(name, scope.RecordName) {
				found[path.Join(filepath.ToSlash(root), name)] = content
			}
		}
	}
	return found
}

func (s state) differences(other state) []string { return skill.Sums(s).Differences(skill.Sums(other)) }

// bySkill puts the files of each skill together, and leaves the rest apart.
func (s state) bySkill() state {
	units := state{}
	for _, name := range slices.Sorted(maps.Keys(s)) {
		unit := name
		if folder, inside, ok := strings.Cut(name, "/skills/"); ok {
			first, _, _ := strings.Cut(inside, "/")
			unit = folder + "/skills/" + first + "/"
		}
		units[unit] += name + s[name]
	}
	return units
}

// holding returns the files that hold text, backups included. A work folder
// does not count, since it is emptied.
func holding(t *testing.T, text string, roots ...string) (paths []string) {
	t.Helper()
	for _, root := range roots {
		succeed(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || strings.Contains(path, filepath.Join(skill.StateFolder, "work")) {
				return err
			}
			data, err := os.ReadFile(path)
			if strings.Contains(string(data), text) {
				paths = append(paths, path)
			}
			return err
		}))
	}
	return paths
}
