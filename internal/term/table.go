package term

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	columnGap = 2
	// A last column with less room than this is left to the terminal.
	narrowestColumn = 20
)

// An Overflow is a way to fit text to the terminal's width. The zero value
// leaves it to the terminal, which suits anything that people copy.
type Overflow int

// The kinds of [Overflow].
const (
	Cut  Overflow = iota + 1 // end it with an ellipsis
	Wrap                     // go on under it, breaking between words
)

// A Table lines up columns by their width on screen, where a Hangul syllable
// takes two cells. A column that is empty in every row takes no room.
type Table struct {
	// Indent is the number of spaces before each row.
	Indent int
	// Overflow says what becomes of a last column that passes the terminal's
	// edge. A pipe always gets the whole text, on one line.
	Overflow Overflow

	printer *Printer
	rows    [][]Text
}

// Table starts a table, with a row of headings if any are given.
func (p *Printer) Table(headings ...string) *Table {
	table := &Table{printer: p}
	if len(headings) > 0 {
		row := make([]Text, len(headings))
		for i, heading := range headings {
			row[i] = Bold.Text(heading)
		}
		table.rows = append(table.rows, row)
	}
	return table
}

// Row adds a row. A cell is a [Text], or any value, which is printed as by %v
// and escaped.
func (t *Table) Row(values ...any) {
	row := make([]Text, len(values))
	for i, cell := range values {
		text, ok := cell.(Text)
		if !ok {
			text = Plain.Text(fmt.Sprint(cell))
		}
		row[i] = text
	}
	t.rows = append(t.rows, row)
}

// Print prints the table.
func (t *Table) Print() {
	widths, edge := t.widths(), t.printer.Columns()
	var out strings.Builder
	for _, row := range t.rows {
		start, cursor := t.Indent, 0
		for i, cell := range row {
			if i == len(widths)-1 && edge-start >= narrowestColumn {
				cell.words = t.Overflow.fit(cell.words, start, edge)
			}
			if cell.words != "" {
				out.WriteString(strings.Repeat(" ", start-cursor))
				out.WriteString(cell.style.paint(cell.words, t.printer.color))
				cursor = start + cells(cell.words)
			}
			if widths[i] > 0 {
				start += widths[i] + columnGap
			}
		}
		out.WriteByte('\n')
	}
	t.printer.write(out.String())
}

func (o Overflow) fit(text string, start, edge int) string {
	switch o {
	case Cut:
		return truncate(text, edge-start)
	case Wrap:
		// ansi.Wrap would also break at a hyphen, and so in the middle of a flag.
		const hyphen, unbreakable = "-", "\u2011"
		text = ansi.Wrap(strings.ReplaceAll(text, hyphen, unbreakable), edge-start, "")
		return strings.NewReplacer(unbreakable, hyphen, "\n", "\n"+strings.Repeat(" ", start)).Replace(text)
	}
	return text
}

func (t *Table) widths() []int {
	var widths []int
	for _, row := range t.rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cells(cell.words))
		}
	}
	return widths
}

// cells returns the number of terminal cells that text takes.
func cells(text string) int { return ansi.StringWidth(text) }

// truncate cuts text to at most width cells, and marks a cut with an ellipsis.
func truncate(text string, width int) string { return ansi.Truncate(text, width, "…") }
