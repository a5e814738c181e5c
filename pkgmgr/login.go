package pkgmgr

import (
	"context"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/registry"
)

// Login is the result of logging in.
type Login struct {
	Host     string `json:"host"`
	Username string `json:"username"`
	// ConfigFile is docker's, which holds the credentials or names their helper.
	ConfigFile string `json:"config_file"`
}

// Logout is the result of logging out.
type Logout struct {
	Host    string `json:"host"`
	Removed bool   `json:"removed"` // false if nothing was saved
}

// Login checks credentials with a registry and saves them. The registry may be
// given as a host, or as a URL or namespace on it.
func (m *Manager) Login(ctx context.Context, address, username, password string) (Login, error) {
	if username == "" || password == "" {
		return Login{}, fault.New("the name or the password is empty").Hint("if it comes from a variable, check that the variable is set")
	}
	host := hostOf(address)
	file, err := registry.NewClient(m.Config.PlainHTTP).Login(ctx, host, username, password)
	return Login{Host: host, Username: username, ConfigFile: file}, err
}

// Logout deletes the credentials saved for a registry.
func (m *Manager) Logout(ctx context.Context, address string) (Logout, error) {
	host := hostOf(address)
	removed, err := registry.NewClient(m.Config.PlainHTTP).Logout(ctx, host)
	return Logout{Host: host, Removed: removed}, err
}

func hostOf(address string) string {
	host, _, _ := strings.Cut(withoutScheme(address), "/")
	return strings.ToLower(host)
}

func withoutScheme(address string) string {
	if _, rest, found := strings.Cut(address, "://"); found {
		return rest
	}
	return address
}
