package cli

import (
	"io"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr"
)

// maxPassword is far above the few kilobytes of a cloud registry's token.
const maxPassword = 64 << 10

func loginCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "login",
		Args:    "HOST",
		Summary: "Save your credentials for a registry",
		Details: `The registry checks them first. They are kept where docker and oras keep
theirs, so logging in with any of the three serves the others.`,
		JSON: []any{pkgmgr.Login{}},
		Examples: `# Be asked for a name and a token
skillpm login ghcr.io

# Log in from a script
echo "$TOKEN" | skillpm login ghcr.io -u ci --password-stdin`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "username", Aliases: []string{"u"}, Usage: "log in as `NAME`"},
			&cli.BoolFlag{Name: "password-stdin", Usage: "read the password or token from standard input"},
		},
		Run: action(runLogin),
	}
}

func runLogin(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	username, password, err := s.loginDetails()
	if err != nil {
		return err
	}
	login, err := manager.Login(s.Context, s.Args[0], username, password)
	if err != nil {
		return err
	}
	s.Debug("Saved through %s", login.ConfigFile)
	return s.Emit(login, func() { s.Out.Printf("Logged in to %s as %s\n", login.Host, login.Username) })
}

func (s *session) loginDetails() (username, password string, err error) {
	username = s.Flags.String("username")
	if !s.Terminal.Interactive() {
		if username == "" || !s.Flags.Bool("password-stdin") {
			return "", "", fault.Usage("there is no terminal to ask for a name and a password on").Hint("pass -u NAME and --password-stdin")
		}
		password, err = readPassword(s.Terminal.In)
		return username, password, err
	}
	// A person types, even under --password-stdin, where a plain read would echo the secret.
	if username == "" {
		if username, err = s.Terminal.Ask(s.Context, "Name:"); err != nil {
			return "", "", err
		}
	}
	password, err = s.Terminal.Password(s.Context, "Password or token:")
	return username, password, err
}

// readPassword takes off the byte-order mark and line ending that echo,
// PowerShell and editors add.
func readPassword(input io.Reader) (string, error) {
	text := transform.NewReader(io.LimitReader(input, maxPassword+1), unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(text)
	if err == nil && len(data) > maxPassword {
		return "", fault.New("the password is longer than %s", byteSize(maxPassword))
	}
	return strings.Trim(string(data), "\r\n"), err
}

func logoutCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "logout",
		Args:    "HOST",
		Summary: "Delete your credentials for a registry",
		Details: "docker and oras share them, and are logged out too.",
		JSON:    []any{pkgmgr.Logout{}},
		Examples: `# Forget the token
skillpm logout ghcr.io`,
		Run: action(runLogout),
	}
}

func runLogout(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	logout, err := manager.Logout(s.Context, s.Args[0])
	if err != nil {
		return err
	}
	return s.Emit(logout, func() {
		if logout.Removed {
			s.Out.Printf("Logged out of %s\n", logout.Host)
		} else {
			s.Out.Printf("Not logged in to %s\n", logout.Host)
		}
	})
}
