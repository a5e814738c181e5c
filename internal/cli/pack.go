package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/pkgmgr"
)

func packCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "pack",
		Args:    "[DIR]",
		Summary: "Check a skill and write its .skill archive",
		Details: `The same files always give the same bytes. A skill that seems to hold a secret
is refused. With --key or --keyless, a signature is written beside the archive
as FILE.sigstore.json, where verify and install look for it.`,
		JSON: []any{pkgmgr.Packed{}},
		Examples: `# Write notes-VERSION.skill here
skillpm pack skills/notes

# Also list what went in and what was left out
skillpm pack -v

# Write a signed archive into dist
skillpm pack --version 1.2.0 --key release.key -o dist/`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "out", Aliases: []string{"o"}, Usage: "write to `FILE`, or into a folder"},
			versionFlag(),
		}, signingFlags()...),
		Run: action(runPack),
	}
}

func versionFlag() cli.Flag {
	return &cli.StringFlag{Name: "version", Usage: "release as `VERSION`, whatever skillpm.yaml says"}
}

func runPack(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	options := pkgmgr.PackOptions{Output: s.Flags.String("out"), Version: s.Flags.String("version")}
	if s.Flags.IsSet("key") || s.Flags.Bool("keyless") {
		if options.Credential, err = s.credential(); err != nil {
			return err
		}
	}
	packed, err := manager.Pack(s.Context, s.Arg(0, "."), options)
	if err != nil {
		return err
	}
	for _, warning := range packed.Warnings {
		s.Warn("%s", warning)
	}
	for _, file := range packed.Files {
		s.Debug("packed %s", file)
	}
	for _, omission := range packed.LeftOut {
		s.Debug("left out %s (%s)", omission.Path, omission.Reason)
	}
	return s.Emit(packed, func() {
		s.Out.Printf("Packed %s %s into %s (%s, %s)\n", packed.Name, packed.Version, packed.File, count(len(packed.Files), "file"), byteSize(packed.Size))
		if packed.Bundle != "" {
			s.Out.Printf("Signed it in %s\n", packed.Bundle)
		}
	})
}
