package cmdline

import (
	"flag"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/suggest"
)

// JSONFlag is the flag that [Session.Emit] and errors obey.
func JSONFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print the result, or the error, as JSON"}
}

// OutputFlags are [JSONFlag], and the two that set how much a [Session] says.
func OutputFlags() []cli.Flag {
	return []cli.Flag{
		JSONFlag(),
		&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print only warnings and errors"},
		&cli.BoolFlag{Name: "verbose", Aliases: []string{"v"}, Usage: "say more about each step"},
	}
}

type choiceFlag struct {
	*cli.StringFlag
	choices []string
}

// Choice restricts a flag to a few words, which help lists and the shell completes.
func Choice(option *cli.StringFlag, choices ...string) cli.Flag {
	option.Action = func(_ *cli.Context, value string) error {
		if slices.Contains(choices, value) {
			return nil
		}
		return fault.Usage("--%s cannot be %q", option.Name, value).Hint("%s", suggest.Hint(value, choices))
	}
	return &choiceFlag{option, choices}
}

// Within returns the Action of a flag whose value is a number from least to most.
func Within[N int | float64](name string, least, most N) func(*cli.Context, N) error {
	return func(_ *cli.Context, value N) error {
		if least <= value && value <= most {
			return nil
		}
		return fault.Usage("--%s cannot be %v", name, value).Hint("give a number from %v to %v", least, most)
	}
}

// Describe returns how a flag is typed, such as "-o, --out FILE", and what it does.
func Describe(option cli.Flag) (spelling, usage string) {
	var names []string
	for _, name := range option.Names() {
		names = append(names, dashed(name))
	}
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) })
	spelling = strings.Join(names, ", ")
	described := option.(cli.DocGenerationFlag) // as all of the library's are
	if !described.TakesValue() {
		return spelling, described.GetUsage()
	}
	usage = strings.Replace(described.GetUsage(), "`", "", 2)
	if choice, ok := option.(*choiceFlag); ok {
		usage += ": " + english.WordSeries(choice.choices, "or")
	}
	var remarks []string
	if repeats(option) {
		remarks = append(remarks, "repeats")
	}
	if fallback := strings.Trim(described.GetDefaultText(), `"`); fallback != "" && fallback != "0" {
		remarks = append(remarks, "default "+fallback)
	}
	for _, variable := range described.GetEnvVars() {
		remarks = append(remarks, "or $"+variable)
	}
	if len(remarks) > 0 {
		usage += " (" + strings.Join(remarks, "; ") + ")"
	}
	return spelling + " " + placeholder(option), usage
}

// placeholder returns the word that stands for a flag's value.
func placeholder(option cli.Flag) string {
	if parts := strings.SplitN(option.(cli.DocGenerationFlag).GetUsage(), "`", 3); len(parts) == 3 {
		return parts[1]
	}
	return "VALUE"
}

func findFlag(flags []cli.Flag, name string) cli.Flag {
	for _, option := range flags {
		if slices.Contains(option.Names(), name) {
			return option
		}
	}
	return nil
}

func takesValue(option cli.Flag) bool {
	described, ok := option.(cli.DocGenerationFlag)
	return ok && described.TakesValue()
}

func repeats(option cli.Flag) bool {
	list, ok := option.(cli.DocGenerationSliceFlag)
	return ok && list.IsSliceFlag()
}

func isRequired(option cli.Flag) bool {
	marked, ok := option.(cli.RequiredFlag)
	return ok && marked.IsRequired()
}

func isInEnvironment(option cli.Flag) bool {
	return slices.ContainsFunc(option.(cli.DocGenerationFlag).GetEnvVars(), func(name string) bool { return os.Getenv(name) != "" })
}

// accepts reports whether value is of the flag's type, such as a number.
func accepts(option cli.Flag, value string) bool {
	trial := flag.NewFlagSet("", flag.ContinueOnError)
	return option.Apply(trial) == nil && trial.Set(option.Names()[0], value) == nil
}

// dashed spells a flag's name as it is typed.
func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}
