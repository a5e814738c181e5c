package command

import (
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/registry/server"
	"github.com/skillpm/skillpm/registry/server/internal/auditlog"
)

const stopFirst = "Stop the writer first; replicas may go on serving. Give each flag below as `serve` has it."

func gcCommand(terminal *term.Terminal) *cli.Command {
	return &cli.Command{
		Name:        "gc",
		Usage:       "Delete purged releases, refused pushes and unfinished uploads from storage",
		Description: stopFirst,
		Flags:       registryFlags(&cli.BoolFlag{Name: "dry-run", Usage: "only count them", DisableDefaultText: true}, jsonFlag()),
		Action: func(c *cli.Context) error {
			var garbage server.Garbage
			action, verb := "gc", "Deleted"
			if c.Bool("dry-run") {
				action, verb = "gc-dry-run", "Would delete"
			}
			err := maintain(c, action, func(options server.Options) (err error) {
				garbage, err = server.Collect(c.Context, options, c.Bool("dry-run"))
				return err
			})
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return terminal.Out.JSON(garbage)
			}
			terminal.Out.Printf("%s %s and %s, %s in all\n", verb,
				english.Plural(garbage.Manifests, "manifest", ""), english.Plural(garbage.Blobs, "blob", ""), humanize.IBytes(uint64(garbage.Bytes)))
			return nil
		},
	}
}

func reindexCommand(terminal *term.Terminal) *cli.Command {
	return &cli.Command{
		Name:        "reindex",
		Usage:       "Make the search index and the pages again from the releases in storage",
		Description: stopFirst,
		Flags:       registryFlags(),
		Action: func(c *cli.Context) error {
			return maintain(c, "reindex", func(options server.Options) error {
				skills, err := server.Reindex(c.Context, options)
				if err == nil {
					terminal.Out.Printf("Indexed %s\n", english.Plural(skills, "skill", ""))
				}
				return err
			})
		},
	}
}

func maintain(c *cli.Context, action string, work func(server.Options) error) error {
	options, err := registryOptions(c)
	if err != nil {
		return err
	}
	if err := existingData(c); err != nil {
		return err
	}
	return audited(c, auditlog.Entry{Action: action}, func() error { return work(options) })
}
