package term

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf16"
)

// A Printer writes to one stream and escapes every value that it is given. It
// is safe for concurrent use.
type Printer struct {
	writer  io.Writer
	color   bool
	columns func() int  // nil off a terminal
	status  *statusLine // gives way to whatever is printed

	mutex sync.Mutex
	err   error
}

// NewPrinter returns a Printer that writes plain text to w.
func NewPrinter(w io.Writer) *Printer { return &Printer{writer: w} }

// Printf is like [fmt.Printf], except that each argument is escaped to one
// line. The format is trusted. Pass a [Text] for colour or for several lines.
func (p *Printer) Printf(format string, args ...any) {
	p.write(p.sprintf(format, args...))
}

func (p *Printer) sprintf(format string, args ...any) string {
	if false {
		_ = fmt.Sprintf(format, args...) // tells go vet to check callers' formats
	}
	guarded := make([]any, len(args))
	for i, arg := range args {
		guarded[i] = argument{arg, p.color}
	}
	return fmt.Sprintf(format, guarded...)
}

// argument formats a value as fmt would, and then escapes or paints it.
type argument struct {
	value any
	color bool
}

func (a argument) Format(state fmt.State, verb rune) {
	words := fmt.Sprintf(fmt.FormatString(state, verb), a.value)
	if text, ok := a.value.(Text); ok {
		words = text.style.paint(words, a.color)
	} else {
		words = Escape(words)
	}
	fmt.Fprint(state, words)
}

// JSON prints value as one indented document. Characters that [Escape] would
// spell out become \u escapes, which decode to the same strings.
func (p *Printer) JSON(value any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	var safe strings.Builder
	for _, r := range encoded.String() {
		if r == '\n' || !isUnsafe(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	p.write(safe.String())
	return nil
}

// Columns returns the terminal's width, or 0 when the stream is not a terminal.
func (p *Printer) Columns() int {
	if p.columns == nil {
		return 0
	}
	return p.columns()
}

// Err returns the first error that writing met, so that a full disk is reported
// once rather than checked at every line.
func (p *Printer) Err() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.err
}

func (p *Printer) write(text string) {
	defer p.status.suspend()()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.err == nil {
		_, p.err = io.WriteString(p.writer, text)
	}
}
