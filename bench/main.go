// Command bench times skillpm beside the other installers and beside cp, git
// and oras, in one run on one machine, and prints the ratios as Markdown.
//
// Every run gets a new project and a temporary HOME, and every server is on
// loopback. A peer that is not on PATH is left out. `make bench` installs them.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/testenv"
)

// A bench is one run of the benchmark. It stands in for a test where the
// helpers of package testenv want one.
type bench struct {
	dir                  string
	skillpm              string
	repositories, gitURL string // a folder, and where it is served
	runs                 int
	budget               time.Duration
	only                 *regexp.Regexp
	cleanups             []func()
	startUp              time.Duration // skillpm's, to set beside the floors
}

func main() {
	log.SetFlags(0)
	b := &bench{}
	sets := flag.String("sets", "200,2000", "comma-separated: a number of skills to generate, or a folder of real ones")
	only := flag.String("only", "", "run only the jobs that match this `regexp`")
	flag.IntVar(&b.runs, "runs", 9, "runs of each command; the median counts")
	flag.DurationVar(&b.budget, "budget", 4*time.Second, "stop repeating a command once it has taken this long")
	flag.Parse()
	b.only = regexp.MustCompile(*only)
	b.setUp()
	defer b.cleanUp()

	fmt.Printf("%s/%s, %d cores. Medians of up to %d runs.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.runs)
	b.compareStartUp()
	for name := range strings.SplitSeq(*sets, ",") {
		var skills set
		if count, err := strconv.Atoi(name); err == nil {
			skills = b.generate(count)
		} else {
			skills = b.gather(name)
		}
		fmt.Printf("\n### %s\n", skills)
		b.compareInstallers(skills)
		b.timeOtherCommands(skills)
	}
	b.timeSlowRegistry()
}

func (b *bench) setUp() {
	var err error
	b.dir, err = os.MkdirTemp("", "skillpm-bench-")
	b.check(err)
	b.Cleanup(func() { _ = os.RemoveAll(b.dir) })
	b.repositories = b.newDir()
	b.gitURL = testenv.ServeGit(b, b.repositories, true).URL
	b.skillpm = filepath.Join(b.dir, "skillpm")
	// As a release is built, but with no organisation's policy to find.
	build := exec.Command("go", "build", "-tags", "urfave_cli_no_docs", "-o", b.skillpm, "-ldflags",
		"-X github.com/skillpm/skillpm/signing/policy.organisationFile="+filepath.Join(b.dir, "policy.yaml"),
		"github.com/skillpm/skillpm/cmd/skillpm")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	b.check(build.Run())
}

func (b *bench) cleanUp() {
	for _, undo := range slices.Backward(b.cleanups) {
		undo()
	}
}

func (b *bench) Helper()             {}
func (b *bench) Cleanup(undo func()) { b.cleanups = append(b.cleanups, undo) }

func (b *bench) Fatalf(format string, args ...any) {
	b.cleanUp()
	log.Fatalf(format, args...)
}

func (b *bench) check(err error) {
	if err != nil {
		b.Fatalf("%v", err)
	}
}

func (b *bench) newDir() string {
	dir, err := os.MkdirTemp(b.dir, "")
	b.check(err)
	return dir
}
