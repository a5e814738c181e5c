package command

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/registry/server/internal/auditlog"
	"github.com/skillpm/skillpm/registry/server/token"
)

func tokenCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "token",
		Summary: "Create, list or revoke tokens; a running registry needs no restart",
		Subcommands: []*cmdline.Command{
			{
				Name:    "create",
				Summary: "Make a token and print it, this once",
				Details: "A pattern is a repository without the host. * is any text within one part of it,\nand ** is any number of parts.",
				Flags: []cli.Flag{
					dataFlag(),
					&cli.StringFlag{Name: "name", Required: true, Usage: "the `NAME` of the token in logs"},
					&cli.StringSliceFlag{Name: "push", Usage: "let it publish to, and read, the repositories that match `PATTERN`"},
					&cli.StringSliceFlag{Name: "pull", Usage: "let it read only those that match `PATTERN`", DefaultText: "all"},
					&cli.BoolFlag{Name: "admin", Usage: "let it publish anywhere, and purge releases"},
					&cli.StringFlag{Name: "expires", Usage: "end it after a `TIME` such as 90d or 12h", DefaultText: "never"},
				},
				Examples: `# For a job that publishes
skillpm-registry token create --data ./registry --name ci --push "acme/**" --expires 90d`,
				Run: createToken,
			},
			{
				Name:    "list",
				Summary: "Show each token's name and rights",
				Flags:   []cli.Flag{dataFlag(), cmdline.JSONFlag()},
				JSON:    []any{tokenList{}},
				Examples: `# See who has access
skillpm-registry token list --data ./registry`,
				Run: listTokens,
			},
			{
				Name:    "revoke",
				Summary: "End a token, and sign out whoever used it",
				Args:    "NAME",
				Flags:   []cli.Flag{dataFlag()},
				Examples: `# A token has leaked
skillpm-registry token revoke ci --data ./registry`,
				Run: revokeToken,
			},
		},
	}
}

func createToken(s *cmdline.Session) error {
	grant := token.Grant{Name: s.Flags.String("name"), Pull: s.Flags.StringSlice("pull"), Push: s.Flags.StringSlice("push"), Admin: s.Flags.Bool("admin")}
	if len(grant.Pull) == 0 {
		grant.Pull = []string{token.Everything}
	}
	if s.Flags.IsSet("expires") {
		lifetime, err := parseLifetime(s.Flags.String("expires"))
		if err != nil {
			return err
		}
		grant.Expires = time.Now().Add(lifetime).UTC()
	}
	isNewFolder := existingData(s) != nil
	var secret string
	err := audited(s, auditlog.Entry{Action: "create-token", Token: grant.Name}, func() (err error) {
		secret, err = token.In(s.Flags.String("data")).Create(grant)
		return err
	})
	if err != nil {
		return err
	}
	// A mistyped folder or pattern makes a token that fails only when it is used.
	if isNewFolder {
		s.Note("Made the data folder %s", s.Flags.String("data"))
	}
	s.Note("%s may %s", grant.Name, rightsOf(grant))
	s.Out.Printf("%s\n", secret)
	return nil
}

func rightsOf(grant token.Grant) string {
	switch {
	case grant.Admin:
		return "read, publish and purge every skill"
	case len(grant.Push) == 0:
		return "read " + reachOf(grant.Pull) + ", and publish nothing"
	}
	return "read " + reachOf(grant.Pull) + ", and publish " + reachOf(grant.Push)
}

func reachOf(patterns []string) string {
	var phrases []string
	for _, pattern := range patterns {
		switch {
		case pattern == token.Everything:
			return "every skill"
		case strings.Contains(pattern, "*"):
			phrases = append(phrases, pattern)
		default:
			phrases = append(phrases, "the one skill "+pattern)
		}
	}
	return english.WordSeries(phrases, "and")
}

// parseLifetime adds days to the units of time.ParseDuration.
func parseLifetime(text string) (time.Duration, error) {
	duration := text
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 32); err == nil && strings.HasSuffix(text, "d") {
		duration = strconv.FormatUint(24*days, 10) + "h"
	}
	lifetime, err := time.ParseDuration(duration)
	if err != nil || lifetime <= 0 {
		return 0, fault.Usage("--expires cannot be %q", text).Hint("give a length of time, such as 90d, 12h or 30m")
	}
	return lifetime, nil
}

type tokenList struct {
	Tokens []token.Grant `json:"tokens"`
}

func listTokens(s *cmdline.Session) error {
	if err := existingData(s); err != nil {
		return err
	}
	tokens, err := token.In(s.Flags.String("data")).Load()
	if err != nil {
		return err
	}
	grants := make([]token.Grant, len(tokens))
	for i, each := range tokens {
		grants[i] = each.Grant
	}
	return s.Emit(tokenList{grants}, func() { printTokens(s, grants) })
}

func printTokens(s *cmdline.Session, grants []token.Grant) {
	if len(grants) == 0 {
		s.Note("There are no tokens. Make one with `skillpm-registry token create`.")
		return
	}
	table := s.Out.Table("NAME", "PULL", "PUSH", "CREATED", "EXPIRES")
	for _, grant := range grants {
		push, expires := cmp.Or(strings.Join(grant.Push, ","), "-"), term.Plain.Text("never")
		if grant.Admin {
			push = "admin"
		}
		if grant.Expired() {
			expires = term.Red.Text("expired")
		} else if !grant.Expires.IsZero() {
			expires = term.Plain.Text(grant.Expires.Format(time.RFC3339))
		}
		table.Row(grant.Name, strings.Join(grant.Pull, ","), push, grant.Created.Format(time.DateOnly), expires)
	}
	table.Print()
}

func revokeToken(s *cmdline.Session) error {
	name := s.Args[0]
	if err := existingData(s); err != nil {
		return err
	}
	err := audited(s, auditlog.Entry{Action: "revoke-token", Token: name}, func() error { return token.In(s.Flags.String("data")).Revoke(name) })
	if err == nil {
		s.Out.Printf("Revoked %s\n", name)
	}
	return err
}
