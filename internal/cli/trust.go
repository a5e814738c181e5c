package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/suggest"
	"github.com/skillpm/skillpm/pkgmgr/config"
	"github.com/skillpm/skillpm/signing/policy"
)

func trustCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "trust",
		Summary: "Say whose signatures you believe",
		Details: `A skill is called verified when a signer whom you trust for its source signed it.
Trusting a signer restricts nothing; only a policy does.`,
		Subcommands: []*cmdline.Command{
			{
				Name:    "add",
				Args:    "PATTERN",
				Summary: "Trust a signer for the sources that match a pattern",
				Details: `In PATTERN, * is any text between two slashes and ** is any number of parts.
Quote it, or the shell may expand it. The key is copied, so its file may move.`,
				JSON:  []any{trustAddResult{}},
				Flags: append(signerFlags(), &cli.StringFlag{Name: "name", Usage: "call the signer `NAME`, not by the key file's name or the identity"}),
				Examples: `# Trust a publisher's key
skillpm trust add 'ghcr.io/acme/skills/**' --key acme-release.pub

# Trust a keyless signer
skillpm trust add 'ghcr.io/acme/**' --identity ci@acme.com --issuer https://accounts.google.com`,
				Run: action(runTrustAdd),
			},
			{
				Name:    "list",
				Summary: "List the trusted signers, and the file that names each",
				JSON:    []any{trustListResult{}},
				Flags:   []cli.Flag{policyFlag()},
				Examples: `# See who is trusted, and which file says so
skillpm trust list`,
				Run: action(runTrustList),
			},
			{
				Name:    "remove",
				Args:    "NAME|PATTERN",
				Summary: "Stop trusting a signer, or everyone for one pattern",
				JSON:    []any{trustRemoveResult{}},
				Flags:   []cli.Flag{&cli.StringFlag{Name: "source", Usage: "remove the signer for this `PATTERN` only"}},
				Examples: `# Stop trusting a signer for any source
skillpm trust remove acme-release

# Remove every signer of that pattern
skillpm trust remove 'ghcr.io/acme/skills/**'`,
				Run: action(runTrustRemove),
			},
		},
	}
}

type trustAddResult struct {
	policy.TrustedSigner
	Added bool `json:"added"`
}

func runTrustAdd(s *session) error {
	source, err := policy.ParsePattern(s.Args[0])
	if err != nil {
		return fault.Usage("%w", err)
	}
	signers, err := s.namedSigners(s.Flags.String("name"))
	if err != nil {
		return err
	}
	if len(signers) != 1 {
		return s.Misused("`skillpm trust add` needs one signer: --key, or --identity with --issuer")
	}
	dir, err := config.Dir()
	if err != nil {
		return err
	}
	file := policy.TrustFileIn(dir)
	added, err := file.Add(source, signers[0])
	if err != nil {
		return err
	}
	result := trustAddResult{policy.TrustedSigner{NamedSigner: signers[0], Source: source, File: string(file)}, added}
	return s.Emit(result, func() {
		verb := "Trusting"
		if !added {
			verb = "Already trusting"
		}
		s.Out.Printf("%s %s for %s: %s\n", verb, result.Name, source, result.Signer)
		if !strings.Contains(string(source), "*") && source != policy.Local {
			s.Note("That is one source alone; %s/** is also everything under it", source)
		}
	})
}

type trustListResult struct {
	Signers []policy.TrustedSigner `json:"signers"`
}

func runTrustList(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	checks, err := manager.LoadChecks("")
	if err != nil {
		return err
	}
	result := trustListResult{append([]policy.TrustedSigner{}, checks.Trust.Signers()...)}
	return s.Emit(result, func() {
		if len(result.Signers) == 0 {
			s.Note("No signer is trusted yet; name one with `skillpm trust add`")
			return
		}
		table := s.Out.Table("NAME", "SOURCE", "SIGNER", "FROM")
		for _, signer := range result.Signers {
			table.Row(signer.Name, signer.Source, signer.Signer, signer.File)
		}
		table.Print()
	})
}

type trustRemoveResult struct {
	Removed []policy.TrustedSigner `json:"removed"`
}

func runTrustRemove(s *session) error {
	word := s.Args[0]
	pattern, _ := policy.ParsePattern(word) // a name need not be a pattern
	var only policy.Pattern
	if s.Flags.IsSet("source") {
		var err error
		if only, err = policy.ParsePattern(s.Flags.String("source")); err != nil {
			return fault.Usage("%w", err)
		}
	}
	manager, err := s.manager()
	if err != nil {
		return err
	}
	unwanted := func(signer policy.TrustedSigner) bool {
		return (signer.Name == word || signer.Source == pattern) && (only == "" || signer.Source == only)
	}
	removed, err := policy.TrustFileIn(manager.Config.Dir).Remove(unwanted)
	if err != nil {
		return err
	}

	// A policy may name the signer too, and this command does not edit those.
	var remaining []policy.TrustedSigner
	if checks, err := manager.LoadChecks(""); err == nil {
		remaining = checks.Trust.Signers()
	}
	still := slices.IndexFunc(remaining, func(signer policy.TrustedSigner) bool {
		return unwanted(signer) || only == "" && slices.ContainsFunc(removed, func(gone policy.TrustedSigner) bool {
			return gone.Name == word && gone.Signer == signer.Signer
		})
	})
	switch {
	case len(removed) == 0 && still >= 0:
		return fault.New("%s is trusted by the policy %s", word, remaining[still].File).Hint("edit that file")
	case len(removed) == 0:
		var names []string
		for _, signer := range remaining {
			names = append(names, signer.Name, string(signer.Source))
		}
		return fault.New("no trusted signer or pattern matches %q", word).Hint("%s", cmp.Or(suggest.Hint(word, slices.Compact(slices.Sorted(slices.Values(names)))), "no signer is trusted yet"))
	case still >= 0:
		s.Warn("%s is still trusted for %s by %s", remaining[still].Name, remaining[still].Source, remaining[still].File)
	}
	result := trustRemoveResult{removed}
	return s.Emit(result, func() {
		for _, signer := range removed {
			s.Out.Printf("Removed %s for %s\n", signer.Name, signer.Source)
		}
	})
}
