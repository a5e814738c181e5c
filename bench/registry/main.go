// Registry measures skillpm-registry against its targets, on loopback:
//
//	go run ./bench/registry
//
// It publishes generated skills through the real server, restarts it, loads its
// search and pages, and compares the reads of an install with docker-registry,
// which must be on PATH. It reads /proc, so it runs on Linux. It prints a table,
// and fails if a target is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"net/url"
	"os"
	"os/signal"
	"runtime"
	"time"

	"github.com/skillpm/skillpm/registry"
)

const (
	maxLatency   = 50 * time.Millisecond
	maxRestart   = 5 * time.Second
	maxMemoryMiB = 500
	minSpeedUp   = 2

	// installed is how many of the skills are signed, and have their installs measured.
	installed = 200
	timeLimit = 45 * time.Minute
)

type settings struct {
	skills, clients int
	period          time.Duration
	data            string
}

func main() {
	var s settings
	flag.IntVar(&s.skills, "skills", 10_000, "how many skills to publish")
	flag.IntVar(&s.clients, "clients", 32, "how many clients ask at once")
	flag.DurationVar(&s.period, "period", 6*time.Second, "how long each load lasts")
	flag.StringVar(&s.data, "data", "", "keep the registry in this `folder`, so that another run need not publish again")
	flag.Parse()
	if s.skills < 1 || s.clients < 1 || s.period <= 0 || flag.NArg() > 0 {
		log.Fatal("every number must be above 0, and there are no arguments")
	}
	if err := run(s); err != nil {
		log.Fatal(err)
	}
}

func run(s settings) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	work, err := os.MkdirTemp("", "skillpm-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)

	theirs, err := startDockerRegistry(ctx, work)
	if err != nil {
		return err
	}
	defer theirs.stop()
	launch, err := prepareRegistry(ctx, work, s.data)
	if err != nil {
		return err
	}
	ours, err := launch()
	if err != nil {
		return err
	}
	skills := newCorpus()
	installs, err := seed(ctx, skills, s.skills, ours, theirs)
	memoryPublishing, memoryErr := ours.peakMemoryMiB()
	ours.stop()
	if err := errors.Join(err, memoryErr); err != nil {
		return err
	}

	began := time.Now()
	if ours, err = launch(); err != nil {
		return err
	}
	defer ours.stop()
	restart := time.Since(began)

	fmt.Printf("%d skills, %d clients, %d cores shared with the clients\n\n", s.skills, s.clients, runtime.NumCPU())
	var results table
	results.add("Restart until ready", restart.Round(time.Millisecond), maxRestart, restart <= maxRestart)
	if err := measurePages(ctx, s, skills, ours, &results); err != nil {
		return err
	}
	if err := measureInstalls(ctx, s, installs, ours, theirs, &results); err != nil {
		return err
	}
	memory, err := ours.peakMemoryMiB()
	if err != nil {
		return err
	}
	memory = max(memory, memoryPublishing)
	results.add("Peak memory", fmt.Sprint(memory, " MiB"), fmt.Sprint(maxMemoryMiB, " MiB"), memory < maxMemoryMiB)
	return results.print()
}

func measurePages(ctx context.Context, s settings, skills *corpus, ours *process, results *table) error {
	query := func(random *rand.Rand) string { return url.QueryEscape(skills.query(random)) }
	for _, kind := range []struct {
		name string
		path func(*rand.Rand) string
	}{
		{"Search API", func(random *rand.Rand) string { return registry.SearchPath + "?q=" + query(random) }},
		{"Search page", func(random *rand.Rand) string { return "/?q=" + query(random) }},
		{"List page", func(random *rand.Rand) string { return fmt.Sprint("/?page=", 1+random.IntN(s.skills/24+1)) }},
		{"Skill page", func(random *rand.Rand) string { return "/skills/" + skills.repository(random.IntN(s.skills)) }},
	} {
		measured, err := load(ctx, ours, s, func(random *rand.Rand) []string { return []string{kind.path(random)} })
		if err != nil {
			return err
		}
		p95 := measured.percentile(95)
		results.add(kind.name+", 95th percentile", fmt.Sprintf("%s at %.0f/s", p95.Round(100*time.Microsecond), measured.rate()), maxLatency, p95 <= maxLatency)
	}
	return nil
}

func measureInstalls(ctx context.Context, s settings, installs []install, ours, theirs *process, results *table) error {
	// The two take turns, so that a busy moment falls on both.
	const turns = 3
	s.period /= turns
	var ourRate, theirRate float64
	for range turns {
		for server, rate := range map[*process]*float64{ours: &ourRate, theirs: &theirRate} {
			measured, err := load(ctx, server, s, func(random *rand.Rand) []string {
				return installs[random.IntN(len(installs))].reads(server == ours)
			})
			if err != nil {
				return err
			}
			*rate += measured.rate() / turns
		}
	}
	speedUp := ourRate / theirRate
	results.add("Installs' reads, against docker-registry",
		fmt.Sprintf("%.1fx (%.0f and %.0f installs/s)", speedUp, ourRate, theirRate), fmt.Sprint(minSpeedUp, "x"), speedUp >= minSpeedUp)
	return nil
}

type table struct {
	rows   []string
	missed int
}

func (t *table) add(measure string, result, target any, met bool) {
	verdict := "yes"
	if !met {
		verdict = "no"
		t.missed++
	}
	t.rows = append(t.rows, fmt.Sprintf("| %s | %v | %v | %s |", measure, result, target, verdict))
}

func (t *table) print() error {
	fmt.Println("| Measure | Result | Target | Met |\n|---|---|---|---|")
	for _, row := range t.rows {
		fmt.Println(row)
	}
	if t.missed > 0 {
		return fmt.Errorf("%d of the targets were missed", t.missed)
	}
	return nil
}
