package term

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/unicode/norm"
)

// An Option is one line of a picker.
type Option struct {
	Name, Description string
}

// CanPick reports whether someone is there, at a terminal that can draw a picker.
func (t *Terminal) CanPick() bool { return t.Interactive() && t.status != nil }

// Pick lets the user search the options and tick some. It returns their indexes
// in order, at least one, or [context.Canceled] if the user backs out.
func (t *Terminal) Pick(ctx context.Context, question string, options []Option) ([]int, error) {
	if !t.CanPick() {
		return nil, ErrNotInteractive
	}
	defer t.status.suspend()()
	p := newPicker(question, options, t.Err.color)
	program := tea.NewProgram(p, tea.WithContext(ctx), tea.WithInput(t.In), tea.WithOutput(t.Err.writer), tea.WithoutSignalHandler())
	if _, err := program.Run(); err != nil {
		return nil, err
	}
	if !p.accepted {
		return nil, context.Canceled
	}
	return p.chosen(), nil
}

// picker is the state of [Terminal.Pick], as a Bubble Tea model.
type picker struct {
	question string
	options  []Option
	color    bool

	width, height int
	query         []rune
	matches       []int // indexes of the options that the query finds
	cursor, top   int   // indexes of matches: the current one, and the first on screen
	ticked        []bool
	accepted      bool
	closed        bool
}

func newPicker(question string, options []Option, color bool) *picker {
	p := &picker{question: Escape(question), color: color, width: 80, height: 24, ticked: make([]bool, len(options))}
	for _, option := range options {
		p.options = append(p.options, Option{Escape(option.Name), Escape(strings.Join(strings.Fields(option.Description), " "))})
	}
	p.search(nil)
	return p
}

func (p *picker) Init() tea.Cmd { return nil }

func (p *picker) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		if message.Width > 0 && message.Height > 0 {
			p.width, p.height = message.Width, message.Height
		}
	case tea.PasteMsg:
		p.search(append(p.query, []rune(Escape(strings.TrimSpace(message.Content)))...))
	case tea.KeyPressMsg:
		if !p.closed {
			p.press(message)
		}
	}
	if p.closed {
		return p, tea.Quit
	}
	p.cursor = max(0, min(p.cursor, len(p.matches)-1))
	p.top = max(min(p.top, p.cursor), p.cursor-p.rows()+1)
	return p, nil
}

func (p *picker) press(key tea.KeyPressMsg) {
	switch key.String() {
	case "up", "ctrl+p":
		p.cursor--
	case "down", "ctrl+n":
		p.cursor++
	case "pgup":
		p.cursor -= p.rows()
	case "pgdown":
		p.cursor += p.rows()
	case "space", "tab":
		p.toggle(p.current())
	case "ctrl+a":
		p.toggle(p.matches)
	case "backspace", "ctrl+h":
		p.search(p.query[:max(0, len(p.query)-1)])
	case "ctrl+u", "ctrl+w":
		p.search(nil)
	case "enter", "ctrl+j":
		if len(p.chosen()) == 0 {
			p.toggle(p.current())
		}
		p.accepted = len(p.chosen()) > 0
		p.closed = p.accepted
	case "esc", "ctrl+c", "ctrl+d":
		p.closed = true
	default:
		if key.Text != "" {
			p.search(append(p.query, []rune(Escape(key.Text))...))
		}
	}
}

// search lists the options whose name holds the query, then those whose
// description does.
func (p *picker) search(query []rune) {
	wanted := searchable(string(query))
	var byName, byDescription []int
	for i, option := range p.options {
		switch {
		case strings.Contains(searchable(option.Name), wanted):
			byName = append(byName, i)
		case strings.Contains(searchable(option.Description), wanted):
			byDescription = append(byDescription, i)
		}
	}
	p.query, p.matches, p.cursor, p.top = query, slices.Concat(byName, byDescription), 0, 0
}

// searchable drops what a search ignores: case, and the gaps between words,
// since the space bar ticks. It splits Hangul into letters, so that 회ㅇ finds
// 회의록.
func searchable(text string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" -_", r) {
			return -1
		}
		return r
	}, strings.ToLower(norm.NFKD.String(text)))
}

// current returns the option under the cursor, if there is one.
func (p *picker) current() []int { return p.matches[p.cursor:min(p.cursor+1, len(p.matches))] }

// toggle ticks the options, or unticks them if all were ticked.
func (p *picker) toggle(indexes []int) {
	tick := slices.ContainsFunc(indexes, func(i int) bool { return !p.ticked[i] })
	for _, i := range indexes {
		p.ticked[i] = tick
	}
}

func (p *picker) chosen() []int {
	var indexes []int
	for i, ticked := range p.ticked {
		if ticked {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// The picker is a question, a search line, the list, a tally, the current option's
// description and a line of keys. Its height does not change as the user types.
const (
	longestList      = 12
	descriptionLines = 3
	linesAroundList  = 4 + descriptionLines
)

func (p *picker) rows() int {
	return max(1, min(len(p.options), longestList, p.height-linesAroundList))
}

func (p *picker) View() tea.View {
	if p.closed {
		return tea.NewView("")
	}
	search := "Search: " + string(p.query)
	lines := []string{p.paint(Bold, p.question), search}
	nameWidth := 0
	for _, option := range p.options {
		nameWidth = min(max(nameWidth, cells(option.Name)), p.width/2)
	}
	for row := p.top; row < p.top+p.rows(); row++ {
		lines = append(lines, p.row(row, nameWidth))
	}
	lines = append(lines, p.paint(Dim, fmt.Sprintf("  %d of %d match, %d ticked", len(p.matches), len(p.options), len(p.chosen()))))
	lines = append(lines, p.description()...)
	lines = append(lines, p.paint(Dim, "↑↓ move  space tick  ctrl+a tick all  enter accept  esc cancel"))
	for i, line := range lines {
		lines[i] = truncate(line, p.width)
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	// An input method draws the syllable that is being typed at the real cursor.
	view.Cursor = tea.NewCursor(min(cells(search), p.width-1), 1)
	return view
}

func (p *picker) row(row, nameWidth int) string {
	if row >= len(p.matches) {
		return ""
	}
	index := p.matches[row]
	pointer, box, style := "  ", "[ ] ", Plain
	if p.ticked[index] {
		box, style = "[x] ", Green
	}
	if row == p.cursor {
		pointer, style = "> ", Cyan
	}
	name := truncate(p.options[index].Name, nameWidth)
	gap := strings.Repeat(" ", nameWidth-cells(name)+columnGap)
	return p.paint(style, pointer+box+name) + gap + p.paint(Dim, p.options[index].Description)
}

func (p *picker) description() []string {
	text := "Nothing matches."
	for _, index := range p.current() {
		text = p.options[index].Description
	}
	lines := make([]string, descriptionLines)
	copy(lines, strings.Split(ansi.Wrap(text, p.width, ""), "\n"))
	return lines
}

func (p *picker) paint(style Style, words string) string { return style.paint(words, p.color) }
