// Package term is skillpm's side of the terminal: printing, tables, questions,
// the picker and the progress display.
//
// Most of what skillpm prints was written by a stranger, so escaping is the
// default. A [Printer] trusts its format string and nothing else:
//
//	out.Printf("%s %s\n", term.Green.Text("+"), skill.Name)
//
// Colour, progress and questions appear only on a terminal. A caller asks
// [Terminal.Interactive] first, and otherwise names the flag that answers.
package term

import (
	"os"

	xterm "golang.org/x/term"
)

// A Terminal is a process's three streams, whether or not a person is at them.
type Terminal struct {
	In  *os.File
	Out *Printer // results
	Err *Printer // progress, warnings, errors and questions

	status *statusLine // nil unless stderr is a terminal that can redraw
}

// Open wraps the streams. It honours NO_COLOR and TERM=dumb.
func Open(stdin, stdout, stderr *os.File) *Terminal {
	t := &Terminal{In: stdin, Out: openPrinter(stdout), Err: openPrinter(stderr)}
	if obeysANSI(stderr) {
		t.status = &statusLine{writer: stderr, color: t.Err.color, columns: t.Err.columns}
		t.Out.status, t.Err.status = t.status, t.status
	}
	return t
}

func openPrinter(file *os.File) *Printer {
	printer := NewPrinter(file)
	if !isTerminal(file) {
		return printer
	}
	printer.color = obeysANSI(file) && os.Getenv("NO_COLOR") == ""
	printer.columns = func() int {
		if columns, _, err := xterm.GetSize(int(file.Fd())); err == nil && columns > 0 {
			return columns
		}
		return 80
	}
	return printer
}

func obeysANSI(file *os.File) bool {
	return isTerminal(file) && os.Getenv("TERM") != "dumb" && enableANSI(file)
}

// Interactive reports whether someone is there to answer a question.
func (t *Terminal) Interactive() bool { return t.Err.Columns() > 0 && isTerminal(t.In) }

func isTerminal(file *os.File) bool { return xterm.IsTerminal(int(file.Fd())) }
