package cli

import (
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillpm/skillpm/internal/fault"
)

// maxPassword is far above the few kilobytes of a cloud registry's token.
const maxPassword = 64 << 10

func loginCommand() *command {
	return &command{
		name:    "login",
		args:    "HOST",
		summary: "Save your credentials for a registry",
		details: `The registry checks them first. They are kept where docker and oras keep
theirs, so logging in with any of the three serves the others.`,
		json: "{host, username, config_file}",
		examples: []example{
			{"skillpm login ghcr.io", "Be asked for a name and a token"},
			{`echo "$TOKEN" | skillpm login ghcr.io -u ci --password-stdin`, "Log in from a script"},
		},
		flags: []cli.Flag{
			&cli.StringFlag{Name: "username", Aliases: []string{"u"}, Usage: "log in as `NAME`"},
			&cli.BoolFlag{Name: "password-stdin", Usage: "read the password or token from standard input"},
		},
		run: runLogin,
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
	login, err := manager.Login(s.ctx, s.args[0], username, password)
	if err != nil {
		return err
	}
	s.debug("Saved through %s", login.ConfigFile)
	return s.emit(login, func() { s.out.Printf("Logged in to %s as %s\n", login.Host, login.Username) })
}

func (s *session) loginDetails() (username, password string, err error) {
	username = s.flags.String("username")
	if s.flags.Bool("password-stdin") {
		if err := s.require("username"); err != nil {
			return "", "", err
		}
		password, err = readPassword(os.Stdin)
		return username, password, err
	}
	const hint = "pass -u NAME and --password-stdin"
	if username == "" {
		if username, err = s.ask("Name:", hint); err != nil {
			return "", "", err
		}
	}
	password, err = s.password("Password or token:", hint)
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

func logoutCommand() *command {
	return &command{
		name:     "logout",
		args:     "HOST",
		summary:  "Delete your credentials for a registry",
		details:  "docker and oras share them, and are logged out too.",
		json:     "{host, removed}",
		examples: []example{{"skillpm logout ghcr.io", "Forget the token"}},
		run:      runLogout,
	}
}

func runLogout(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	logout, err := manager.Logout(s.ctx, s.args[0])
	if err != nil {
		return err
	}
	return s.emit(logout, func() {
		if logout.Removed {
			s.out.Printf("Logged out of %s\n", logout.Host)
		} else {
			s.out.Printf("Not logged in to %s\n", logout.Host)
		}
	})
}
