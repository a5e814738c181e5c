package cli

import (
	"strings"
	"sync/atomic"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

// A session is one run of one command, and its way to the Manager.
type session struct {
	*cmdline.Session

	loaded   *pkgmgr.Manager
	lastStep atomic.Value // a string
}

// action makes a command's Run of a function that takes a session.
func action(run func(*session) error) func(*cmdline.Session) error {
	return func(s *cmdline.Session) error { return run(&session{Session: s}) }
}

// manager returns the Manager, set up from --policy and --offline. It reads the
// user's configuration, so commands that need none do not call it.
func (s *session) manager() (*pkgmgr.Manager, error) {
	if s.loaded == nil {
		manager, err := pkgmgr.New()
		if err != nil {
			return nil, err
		}
		manager.Policies = s.Flags.StringSlice("policy")
		manager.Offline = s.Flags.Bool("offline")
		manager.Progress = s.progress
		s.loaded = manager
	}
	return s.loaded, nil
}

// progress shows how far long work has come, and under --verbose names each new
// step on a line of its own. Any goroutine may call it.
func (s *session) progress(event pkgmgr.Event) {
	if step := strings.TrimSpace(event.Activity + " " + event.Subject); s.Verbose && s.lastStep.Swap(step) != step {
		s.Debug("%s", step)
	}
	if !s.Quiet {
		s.Terminal.Progress(term.Step{Activity: event.Activity, Subject: event.Subject, Done: event.Done, Total: event.Total})
	}
}

// mayAsk reports whether someone is there to answer a question, and has not declined to.
func (s *session) mayAsk() bool { return s.Terminal.Interactive() && !s.Flags.Bool("yes") }
