// Package command is the command line of skillpm-registry. It has skillpm's
// grammar, exit codes and form of errors; see package cmdline.
package command

import (
	"errors"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/registry/server"
	"github.com/skillpm/skillpm/registry/server/internal/auditlog"
)

// Main runs the process's command line and returns its exit code.
func Main() int { return cmdline.Main(Root()) }

// Root returns the program's commands.
func Root() *cmdline.Command {
	return cmdline.Link(&cmdline.Command{
		Name:        "skillpm-registry",
		Summary:     "An OCI registry for Agent Skills, with search and web pages",
		Subcommands: []*cmdline.Command{serveCommand(), tokenCommand(), purgeCommand(), gcCommand(), reindexCommand()},
		Examples: `# Make a token, and start
skillpm-registry token create --data ./registry --name me --push "**"
skillpm-registry serve --data ./registry`,
	})
}

func dataFlag() cli.Flag {
	return &cli.StringFlag{Name: "data", Required: true, Usage: "the `DIR` that holds the registry", EnvVars: []string{"SKILLPM_REGISTRY_DATA"}}
}

// registryFlags are those of every command that opens the storage.
func registryFlags(more ...cli.Flag) []cli.Flag {
	return append([]cli.Flag{
		dataFlag(),
		&cli.StringFlag{Name: "storage", Usage: "keep the skills at this `ADDRESS`, s3://BUCKET/PREFIX, and not in the data folder", EnvVars: []string{"SKILLPM_REGISTRY_STORAGE"}},
		&cli.StringFlag{Name: "addr", Value: defaultAddress, Usage: "the `HOST:PORT` on which the registry listens", EnvVars: []string{"SKILLPM_REGISTRY_ADDR"}},
		&cli.StringFlag{Name: "url", Usage: "the `URL` at which users reach the registry; policies name it by that host", EnvVars: []string{"SKILLPM_REGISTRY_URL"}},
		&cli.StringSliceFlag{Name: "policy", Usage: "accept only the versions that the policy in `FILE` allows"},
		&cli.StringFlag{Name: "trusted-root", Usage: "check keyless signatures against the Sigstore root in `FILE`"},
	}, more...)
}

func registryOptions(s *cmdline.Session) (server.Options, error) {
	options := server.Options{
		DataDir:     s.Flags.String("data"),
		Storage:     s.Flags.String("storage"),
		Policies:    s.Flags.StringSlice("policy"),
		TrustedRoot: s.Flags.String("trusted-root"),
		Log:         slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
	if s.Flags.String("url") == "" {
		host, port, err := net.SplitHostPort(s.Flags.String("addr"))
		if err != nil {
			return options, fault.Usage("--addr cannot be %q", s.Flags.String("addr")).Hint("write it as %s, or as :5050 for every interface", defaultAddress)
		}
		options.Host = reachedAt(host, port)
		return options, nil
	}
	address, err := url.Parse(strings.TrimSuffix(s.Flags.String("url"), "/"))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || address.User != nil || address.RequestURI() != "/" {
		return options, fault.Usage("--url must be a scheme and a host, with no path").Hint("write it as https://skills.example.com")
	}
	options.URL = address
	return options, nil
}

// reachedAt returns what a client on this machine calls a listening address.
func reachedAt(host, port string) string {
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return net.JoinHostPort(host, port)
}

// audited runs a change that is made from the command line, and records it.
func audited(s *cmdline.Session, entry auditlog.Entry, change func() error) error {
	var failure error
	err := auditlog.Record(s.Flags.String("data"), entry, func(entry *auditlog.Entry) {
		if failure = change(); failure != nil {
			entry.Error = failure.Error()
		}
	})
	return errors.Join(failure, err)
}

// existingData keeps a mistyped folder from passing for an empty registry.
func existingData(s *cmdline.Session) error {
	_, err := os.Stat(s.Flags.String("data"))
	if errors.Is(err, os.ErrNotExist) {
		return fault.New("%s does not exist", s.Flags.String("data")).Hint("give --data the folder that `serve` has")
	}
	return err
}
