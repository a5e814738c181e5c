package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/testenv"
)

// patience is how long one command may take before it counts as that slow.
const patience = 40 * time.Second

// A user is a home folder and a project in which commands run.
type user struct {
	*bench
	home, project string
}

func (b *bench) newUser() user {
	u := user{bench: b, home: b.newDir()}
	testenv.WriteFiles(b, u.home, map[string]string{
		".gitconfig": fmt.Sprintf("[url %q]\n\tinsteadOf = %s\n", b.gitURL+"/", gitHost),
		// This keeps dotagents from asking npm for a newer version.
		".dotagents/update-check.json": fmt.Sprintf(`{"lastCheck":%d,"latestVersion":"1.19.0"}`, time.Now().UnixMilli()),
	})
	return u.inNewProject()
}

// inNewProject moves to an empty project, with copies of some files of this one.
func (u user) inNewProject(copied ...string) user {
	next := user{u.bench, u.home, u.newDir()}
	testenv.Git(u, next.project, "init", "--quiet", "--template=")
	for _, name := range copied {
		data, err := os.ReadFile(filepath.Join(u.project, name))
		u.check(err)
		testenv.WriteFiles(u, next.project, map[string]string{name: string(data)})
	}
	return next
}

type measurement struct {
	time   time.Duration
	memory int64 // peak resident bytes
}

func (u user) run(command ...string) measurement {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.WaitDelay = u.project, time.Second
	cmd.Env = append(testenv.Home(u, u.home), "PATH="+os.Getenv("PATH"), "DO_NOT_TRACK=1", "DISABLE_TELEMETRY=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=0")
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if err != nil && ctx.Err() == nil {
		u.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, output.Bytes()[max(0, output.Len()-2000):])
	}
	return measurement{time: took}
}

// peakMemory runs a command under GNU time, if there is one. The figure that
// the kernel gives this program would include this program's own size.
func (u user) peakMemory(command ...string) int64 {
	report := filepath.Join(u.newDir(), "peak")
	if _, err := exec.LookPath("/usr/bin/time"); err != nil {
		return 0
	}
	u.run(append([]string{"/usr/bin/time", "-f", "%M", "-o", report}, command...)...)
	text, _ := os.ReadFile(report)
	var kibibytes int64
	_, _ = fmt.Sscan(string(text), &kibibytes)
	return kibibytes << 10
}

// A contender is one way to do a job. prepare is not timed.
type contender struct {
	name    string
	prepare func() user
	command []string
	// installs is how many skills must be in the project afterwards.
	installs int
}

// race runs the contenders in turn, round after round, so that a slow spell of
// the machine falls on all alike. It returns each one's median.
func (b *bench) race(contenders ...contender) []measurement {
	times, spent := make([][]time.Duration, len(contenders)), make([]time.Duration, len(contenders))
	for range b.runs {
		for i, c := range contenders {
			if spent[i] > b.budget {
				continue
			}
			u := c.prepare()
			_ = exec.Command("sync").Run() // nobody pays for the last one's writes
			took := u.run(c.command...).time
			times[i], spent[i] = append(times[i], took), spent[i]+took
			if got := u.installed(); got < c.installs && took < patience {
				b.Fatalf("%s installed %d skills, not %d", c.name, got, c.installs)
			}
		}
	}
	results := make([]measurement, len(contenders))
	for i, c := range contenders {
		slices.Sort(times[i])
		if results[i].time = times[i][len(times[i])/2]; c.command[0] == b.skillpm {
			results[i].memory = c.prepare().peakMemory(c.command...)
		}
	}
	return results
}

func (u user) installed() (most int) {
	for _, folder := range []string{".claude", ".agents"} {
		found, _ := filepath.Glob(filepath.Join(u.project, folder, "skills", "*", "SKILL.md"))
		most = max(most, len(found))
	}
	return most
}

func (m measurement) String() string {
	switch milliseconds := m.time.Seconds() * 1000; {
	case m.time >= patience:
		return fmt.Sprintf("over %.0f", patience.Seconds()*1000)
	case milliseconds < 20:
		return fmt.Sprintf("%.1f", milliseconds)
	default:
		return fmt.Sprintf("%.0f", milliseconds)
	}
}

func (m measurement) mebibytes() string {
	if m.memory == 0 {
		return ""
	}
	return fmt.Sprint(m.memory >> 20)
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func header(cells ...string) {
	fmt.Println()
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}
