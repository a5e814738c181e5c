package command

import (
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/registry/server"
	"github.com/skillpm/skillpm/registry/server/internal/auditlog"
)

const stopFirst = "Stop the writer first; replicas may go on serving. Give each flag as `serve` has it."

func gcCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "gc",
		Summary: "Delete purged releases, refused pushes and unfinished uploads from storage",
		Details: stopFirst,
		Flags:   registryFlags(&cli.BoolFlag{Name: "dry-run", Usage: "only count them"}, cmdline.JSONFlag()),
		JSON:    []any{server.Garbage{}},
		Examples: `# See how much would go
skillpm-registry gc --data ./registry --dry-run`,
		Run: collect,
	}
}

func collect(s *cmdline.Session) error {
	dryRun, action, verb := s.Flags.Bool("dry-run"), "gc", "Deleted"
	if dryRun {
		action, verb = "gc-dry-run", "Would delete"
	}
	var garbage server.Garbage
	err := maintain(s, action, func(options server.Options) (err error) {
		garbage, err = server.Collect(s.Context, options, dryRun)
		return err
	})
	if err != nil {
		return err
	}
	return s.Emit(garbage, func() {
		s.Out.Printf("%s %s and %s, %s in all\n", verb,
			english.Plural(garbage.Manifests, "manifest", ""), english.Plural(garbage.Blobs, "blob", ""), humanize.IBytes(uint64(garbage.Bytes)))
	})
}

func reindexCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "reindex",
		Summary: "Make the search index and the pages again from the releases in storage",
		Details: stopFirst,
		Flags:   registryFlags(),
		Examples: `# After restoring a backup
skillpm-registry reindex --data ./registry`,
		Run: reindex,
	}
}

func reindex(s *cmdline.Session) error {
	return maintain(s, "reindex", func(options server.Options) error {
		skills, err := server.Reindex(s.Context, options)
		if err == nil {
			s.Out.Printf("Indexed %s\n", english.Plural(skills, "skill", ""))
		}
		return err
	})
}

func maintain(s *cmdline.Session, action string, work func(server.Options) error) error {
	options, err := registryOptions(s)
	if err != nil {
		return err
	}
	if err := existingData(s); err != nil {
		return err
	}
	return audited(s, auditlog.Entry{Action: action}, func() error { return work(options) })
}
