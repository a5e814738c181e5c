package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/pkgmgr"
)

func packCommand() *command {
	return &command{
		name:    "pack",
		args:    "[DIR]",
		summary: "Check a skill and write its .skill archive",
		details: `The same files always give the same bytes. A skill that seems to hold a secret
is refused. With --key or --keyless, a signature is written beside the archive
as FILE.sigstore.json, where verify and install look for it.`,
		json: "{name, version, description, dependencies, content, capabilities, file, bundle, digest, size, files, left_out, warnings}",
		examples: []example{
			{"skillpm pack skills/notes", "Write notes-VERSION.skill here"},
			{"skillpm pack -v", "Also list what went in and what was left out"},
			{"skillpm pack --version 1.2.0 --key release.key -o dist/", "Write a signed archive into dist"},
		},
		flags: append([]cli.Flag{
			&cli.StringFlag{Name: "out", Aliases: []string{"o"}, Usage: "write to `FILE`, or into a folder"},
			versionFlag(),
		}, signingFlags()...),
		run: runPack,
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
	options := pkgmgr.PackOptions{Output: s.flags.String("out"), Version: s.flags.String("version")}
	if s.flags.IsSet("key") || s.flags.Bool("keyless") {
		if options.Credential, err = s.credential(); err != nil {
			return err
		}
	}
	packed, err := manager.Pack(s.ctx, s.arg(0, "."), options)
	if err != nil {
		return err
	}
	for _, warning := range packed.Warnings {
		s.warn("%s", warning)
	}
	for _, file := range packed.Files {
		s.debug("packed %s", file)
	}
	for _, omission := range packed.LeftOut {
		s.debug("left out %s (%s)", omission.Path, omission.Reason)
	}
	return s.emit(packed, func() {
		s.out.Printf("Packed %s %s into %s (%s, %s)\n", packed.Name, packed.Version, packed.File, count(len(packed.Files), "file"), byteSize(packed.Size))
		if packed.Bundle != "" {
			s.out.Printf("Signed it in %s\n", packed.Bundle)
		}
	})
}
