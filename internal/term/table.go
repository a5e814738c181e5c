package term

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	columnGap = 2
	// A last column with less room than this wraps instead of being cut.
	narrowestColumn = 20
)

// A Table lines up columns by their width on screen, where a Hangul syllable
// takes two cells. A column that is empty in every row takes no room.
type Table struct {
	// Indent is the number of spaces before each row.
	Indent int
	// Fit cuts the last column at the terminal's edge. Use it for descriptions,
	// not for anything that people copy. A pipe always gets the whole text.
	Fit bool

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
func (t *Table) Row(cells ...any) {
	row := make([]Text, len(cells))
	for i, cell := range cells {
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
			if t.Fit && i == len(widths)-1 && edge-start >= narrowestColumn {
				cell.words = Truncate(cell.words, edge-start)
			}
			if cell.words != "" {
				out.WriteString(strings.Repeat(" ", start-cursor))
				out.WriteString(cell.style.paint(cell.words, t.printer.color))
				cursor = start + Width(cell.words)
			}
			if widths[i] > 0 {
				start += widths[i] + columnGap
			}
		}
		out.WriteByte('\n')
	}
	t.printer.write(out.String())
}

func (t *Table) widths() []int {
	var widths []int
	for _, row := range t.rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], Width(cell.words))
		}
	}
	return widths
}

// Width returns the number of terminal cells that text takes.
func Width(text string) int { return ansi.StringWidth(text) }

// Truncate cuts text to at most width cells, and marks a cut with an ellipsis.
func Truncate(text string, width int) string { return ansi.Truncate(text, width, "…") }
