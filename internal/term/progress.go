package term

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// A Step says how far one activity has come.
type Step struct {
	Activity, Subject string
	Done, Total       int // Total is 0 if it is not known
}

// Progress shows step on a line of its own, once work has lasted a moment. The
// line goes away when anything is printed, and at [Terminal.EndProgress]. Off a
// terminal nothing is shown. Any goroutine may call it.
func (t *Terminal) Progress(step Step) { t.status.show(step) }

// EndProgress removes the progress line.
func (t *Terminal) EndProgress() { t.status.suspend()() }

const (
	progressDelay = 300 * time.Millisecond // quicker work shows nothing
	frameInterval = 100 * time.Millisecond
	barWidth      = 20
)

// The line is drawn to the right of the cursor, which stays where it is, and
// never wraps. So a question that ssh asks during a fetch is not wiped out.
const (
	eraseRight = ansi.EraseLineRight
	beginFrame = ansi.SaveCursor + ansi.ResetModeAutoWrap + eraseRight
	endFrame   = ansi.SetModeAutoWrap + ansi.RestoreCursor
)

// A statusLine is the last line of the screen, redrawn in place. A nil one does
// nothing.
type statusLine struct {
	writer  io.Writer
	color   bool
	columns func() int

	mutex     sync.Mutex
	step      Step
	timer     *time.Timer // nil while there is nothing to show
	frames    int         // drawn since the line was last erased
	suspended int
}

func (s *statusLine) show(step Step) {
	if s == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.step = step
	if s.timer == nil && s.suspended == 0 {
		s.timer = time.AfterFunc(progressDelay, s.draw)
	}
}

// suspend erases the line and keeps it away until resume is called.
func (s *statusLine) suspend() (resume func()) {
	if s == nil {
		return func() {}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.timer != nil {
		s.timer.Stop()
	}
	if s.frames > 0 {
		fmt.Fprint(s.writer, eraseRight)
	}
	s.timer, s.frames = nil, 0
	s.suspended++
	return func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.suspended--
	}
}

func (s *statusLine) draw() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.timer == nil { // suspend took the mutex after the timer fired
		return
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	line := Cyan.paint(string(spinner[s.frames%len(spinner)]), s.color) + " " + Escape(s.step.Activity)
	if done, total := s.step.Done, s.step.Total; total > 1 {
		filled := barWidth * max(0, min(done, total)) / total
		bar := Cyan.paint(strings.Repeat("=", filled), s.color) + strings.Repeat(" ", barWidth-filled)
		line += fmt.Sprintf(" [%s] %d/%d", bar, done, total)
	}
	line += " " + Dim.paint(Escape(s.step.Subject), s.color)
	fmt.Fprint(s.writer, beginFrame+truncate(" "+line, s.columns())+endFrame)
	s.frames++
	s.timer.Reset(frameInterval)
}
