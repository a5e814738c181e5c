package command

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/web"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/server/internal/gate"
)

const tokenVariable = "SKILLPM_REGISTRY_TOKEN"

func purgeCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "purge",
		Summary: "Take a version out of a running registry for good, as after a leaked secret",
		Args:    "HOST/REPOSITORY@VERSION",
		Details: "It needs an admin's token in " + tokenVariable + ". Locks that pin the version will stop working,\n" +
			"and its number cannot be used again. To only withdraw a version, use `skillpm yank`.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "reason", Usage: "the `TEXT` to put in the audit log"},
			&cli.BoolFlag{Name: "plain-http", Usage: "do not use TLS, although the host is not loopback"},
		},
		Examples: `# A key was published by mistake
skillpm-registry purge skills.example.com/acme/notes@1.2.0 --reason "leaked key"`,
		Run: purge,
	}
}

func purge(s *cmdline.Session) error {
	// The address may start with a scheme, to ask for TLS on loopback.
	name, wantsTLS := strings.CutPrefix(s.Args[0], "https://")
	source, version, _ := strings.Cut(name, "@")
	if registry.CheckRepository(source) != nil || !gate.IsVersion(version) {
		return s.Misused("name one exact version, as in skills.example.com/acme/notes@1.2.0")
	}
	secret := strings.TrimSpace(os.Getenv(tokenVariable))
	if secret == "" {
		return fault.Usage("%s is not set", tokenVariable).Hint("set it to a token from `skillpm-registry token create --admin`")
	}
	host, repository, _ := strings.Cut(source, "/")
	var plainHosts []string
	if s.Flags.Bool("plain-http") {
		plainHosts = []string{host}
	}
	address := url.URL{Scheme: "https", Host: host, Path: "/v2/" + repository + "/manifests/" + version}
	address.RawQuery = url.Values{"reason": {s.Flags.String("reason")}}.Encode()
	if !wantsTLS && web.AllowsPlainHTTP(host, plainHosts) {
		address.Scheme = "http"
	}
	request, err := http.NewRequestWithContext(s.Context, http.MethodDelete, address.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+secret)
	response, err := web.NewClient(plainHosts).Do(request)
	if err != nil {
		return fault.New("%s: %w", name, web.Cause(err))
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusAccepted {
		s.Out.Printf("Purged %s\n", name)
		s.Note("No client can read it now. Its bytes leave the storage at the next `skillpm-registry gc`.")
		return nil
	}

	reason := response.Status
	var answer struct{ Errors []struct{ Message string } }
	if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&answer) == nil && len(answer.Errors) > 0 {
		reason = answer.Errors[0].Message
	}
	if response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusUnauthorized {
		return fault.Refuse("%s: %s", name, reason).Hint("set %s to a token from `skillpm-registry token create --admin`", tokenVariable)
	}
	return fault.New("%s: %s", name, reason)
}
