package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/config"
	"github.com/skillpm/skillpm/signing/policy"
)

func trustCommand() *command {
	return &command{
		name:    "trust",
		summary: "Say whose signatures you believe",
		details: `A skill is called verified when a signer whom you trust for its source signed it.
Trusting a signer restricts nothing; only a policy does.`,
		subcommands: []*command{
			{
				name:    "add",
				args:    "PATTERN",
				summary: "Trust a signer for the sources that match a pattern",
				details: `In PATTERN, * is any text between two slashes and ** is any number of parts.
Quote it, or the shell may expand it. The key is copied, so its file may move.`,
				json:  "{name, source, key | issuer, identity, file, added}",
				flags: append(signerFlags(), &cli.StringFlag{Name: "name", Usage: "call the signer `NAME`, not by the key file's name or the identity"}),
				examples: []example{
					{"skillpm trust add 'ghcr.io/acme/skills/**' --key acme-release.pub", "Trust a publisher's key"},
					{"skillpm trust add 'ghcr.io/acme/**' --identity ci@acme.com --issuer https://accounts.google.com", "Trust a keyless signer"},
				},
				run: runTrustAdd,
			},
			{
				name:     "list",
				summary:  "List the trusted signers, and the file that names each",
				json:     "{signers: [{name, source, key | issuer, identity, file}]}",
				flags:    []cli.Flag{policyFlag()},
				examples: []example{{"skillpm trust list", "See who is trusted, and which file says so"}},
				run:      runTrustList,
			},
			{
				name:    "remove",
				args:    "NAME|PATTERN",
				summary: "Stop trusting a signer, or everyone for one pattern",
				json:    "{removed: [{name, source, key | issuer, identity, file}]}",
				flags:   []cli.Flag{&cli.StringFlag{Name: "source", Usage: "remove the signer for this `PATTERN` only"}},
				examples: []example{
					{"skillpm trust remove acme-release", "Stop trusting a signer for any source"},
					{"skillpm trust remove 'ghcr.io/acme/skills/**'", "Remove every signer of that pattern"},
				},
				run: runTrustRemove,
			},
		},
	}
}

func runTrustAdd(s *session) error {
	source, err := policy.ParsePattern(s.args[0])
	if err != nil {
		return fault.Usage("%w", err)
	}
	signers, err := s.namedSigners(s.flags.String("name"))
	if err != nil {
		return err
	}
	if len(signers) != 1 {
		return s.command.misused("`%s` needs one signer: --key, or --identity with --issuer", s.command.path())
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
	result := struct {
		policy.TrustedSigner
		Added bool `json:"added"`
	}{policy.TrustedSigner{NamedSigner: signers[0], Source: source, File: string(file)}, added}
	return s.emit(result, func() {
		verb := "Trusting"
		if !added {
			verb = "Already trusting"
		}
		s.out.Printf("%s %s for %s: %s\n", verb, result.Name, source, result.Signer)
		if !strings.Contains(string(source), "*") && source != policy.Local {
			s.note("That is one source alone; %s/** is also everything under it.", source)
		}
	})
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
	result := struct {
		Signers []policy.TrustedSigner `json:"signers"`
	}{append([]policy.TrustedSigner{}, checks.Trust.Signers()...)}
	return s.emit(result, func() {
		if len(result.Signers) == 0 {
			s.out.Printf("No signer is trusted yet. Name one with `skillpm trust add`.\n")
			return
		}
		table := s.out.Table("NAME", "SOURCE", "SIGNER", "FROM")
		for _, signer := range result.Signers {
			table.Row(signer.Name, signer.Source, signer.Signer, signer.File)
		}
		table.Print()
	})
}

func runTrustRemove(s *session) error {
	word := s.args[0]
	pattern, _ := policy.ParsePattern(word) // a name need not be a pattern
	var only policy.Pattern
	if s.flags.IsSet("source") {
		var err error
		if only, err = policy.ParsePattern(s.flags.String("source")); err != nil {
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
		return fault.New("no trusted signer or pattern matches %q", word).Hint("%s", didYouMean(word, names, "see `skillpm trust list`"))
	case still >= 0:
		s.warn("%s is still trusted for %s by %s", remaining[still].Name, remaining[still].Source, remaining[still].File)
	}
	result := struct {
		Removed []policy.TrustedSigner `json:"removed"`
	}{removed}
	return s.emit(result, func() {
		for _, signer := range removed {
			s.out.Printf("Removed %s for %s\n", signer.Name, signer.Source)
		}
	})
}
