package command

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/registry/server/internal/auditlog"
	"github.com/skillpm/skillpm/registry/server/token"
)

func tokenCommand(terminal *term.Terminal) *cli.Command {
	return &cli.Command{
		Name:  "token",
		Usage: "Create, list or revoke tokens; a running registry needs no restart",
		Subcommands: []*cli.Command{
			{
				Name:        "create",
				Usage:       "Make a token and print it, this once",
				Description: "A pattern is a repository without the host. * is any one part of it and ** is any number, as in 'acme/**'.",
				Flags: []cli.Flag{
					dataFlag(),
					&cli.StringFlag{Name: "name", Usage: "the `NAME` of the token in logs"},
					&cli.StringSliceFlag{Name: "push", Usage: "let it publish to, and read, the repositories that match `PATTERN`"},
					&cli.StringSliceFlag{Name: "pull", Usage: "let it read only those that match `PATTERN`", DefaultText: "all"},
					&cli.BoolFlag{Name: "admin", Usage: "let it publish anywhere, and purge releases", DisableDefaultText: true},
					&cli.StringFlag{Name: "expires", Usage: "end it after a `TIME` such as 90d or 12h", DefaultText: "never"},
				},
				Action: func(c *cli.Context) error { return createToken(c, terminal) },
			},
			{
				Name:   "list",
				Usage:  "Show each token's name and rights",
				Flags:  []cli.Flag{dataFlag(), jsonFlag()},
				Action: func(c *cli.Context) error { return listTokens(c, terminal) },
			},
			{
				Name:      "revoke",
				Usage:     "End a token, and sign out whoever used it",
				ArgsUsage: "NAME",
				Flags:     []cli.Flag{dataFlag(), &cli.StringFlag{Name: "name", Usage: "another way to give `NAME`"}},
				Action:    func(c *cli.Context) error { return revokeToken(c, terminal) },
			},
		},
	}
}

func createToken(c *cli.Context, terminal *term.Terminal) error {
	grant := token.Grant{Name: c.String("name"), Pull: c.StringSlice("pull"), Push: c.StringSlice("push"), Admin: c.Bool("admin")}
	if grant.Name == "" {
		return usage(c, "--name is needed: what to call the token in logs")
	}
	if len(grant.Pull) == 0 {
		grant.Pull = []string{token.Everything}
	}
	if c.IsSet("expires") {
		lifetime, err := parseLifetime(c.String("expires"))
		if err != nil {
			return err
		}
		grant.Expires = time.Now().Add(lifetime).UTC()
	}
	var secret string
	err := audited(c, auditlog.Entry{Action: "create-token", Token: grant.Name}, func() (err error) {
		secret, err = token.In(c.String("data")).Create(grant)
		return err
	})
	if err == nil {
		terminal.Out.Printf("%s\n", secret)
	}
	return err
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

func listTokens(c *cli.Context, terminal *term.Terminal) error {
	if err := existingData(c); err != nil {
		return err
	}
	tokens, err := token.In(c.String("data")).Load()
	if err != nil {
		return err
	}
	grants := make([]token.Grant, len(tokens))
	for i, each := range tokens {
		grants[i] = each.Grant
	}
	if c.Bool("json") {
		return terminal.Out.JSON(map[string][]token.Grant{"tokens": grants})
	}
	if len(grants) == 0 {
		terminal.Err.Printf("There are no tokens. Make one with `skillpm-registry token create`.\n")
		return nil
	}
	table := terminal.Out.Table("NAME", "PULL", "PUSH", "CREATED", "EXPIRES")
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
	return nil
}

func revokeToken(c *cli.Context, terminal *term.Terminal) error {
	name := cmp.Or(c.Args().First(), c.String("name"))
	if name == "" || c.Args().Present() && c.IsSet("name") {
		return usage(c, "give the name of one token to revoke")
	}
	if err := existingData(c); err != nil {
		return err
	}
	err := audited(c, auditlog.Entry{Action: "revoke-token", Token: name}, func() error { return token.In(c.String("data")).Revoke(name) })
	if err == nil {
		terminal.Out.Printf("Revoked %s\n", name)
	}
	return err
}
