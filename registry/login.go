package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/skillpm/skillpm/internal/fault"
)

// openStore opens docker's configuration. As docker does, it prefers the
// system's keychain when a helper for it is installed, and else uses the file.
func openStore() (*credentials.DynamicStore, error) {
	store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{AllowPlaintextPut: true, DetectDefaultNativeStore: true})
	if err != nil {
		return nil, fault.New("docker's configuration cannot be read: %w", err).Hint("correct the file, or point DOCKER_CONFIG at another folder")
	}
	return store, nil
}

func (c *Client) storedCredential(hostname string) (auth.Credential, error) {
	store, err := c.store()
	if err != nil {
		return auth.EmptyCredential, err
	}
	// The answer is shared by every request, so no one request's context bounds it.
	credential, err := store.Get(context.Background(), credentials.ServerAddressFromRegistry(hostname))
	if err != nil {
		return auth.EmptyCredential, fmt.Errorf("the credentials that %s names cannot be read: %w", store.ConfigPath(), err)
	}
	return credential, nil
}

// Login checks a name and password with a registry, and saves them where docker
// and oras look. It returns the path of docker's configuration file, which holds
// them or names the helper that does.
func (c *Client) Login(ctx context.Context, hostname, username, password string) (string, error) {
	store, err := c.store()
	if err != nil {
		return "", err
	}
	credential := auth.Credential{Username: username, Password: password}
	host := c.newHost(hostname, func() (auth.Credential, error) { return credential, nil })
	server, err := host.registry()
	if err != nil {
		return "", err
	}
	err = server.Ping(ctx)
	if _, unasked := host.auth.Cache.GetScheme(ctx, server.Reference.Host()); err == nil && unasked != nil {
		// A public registry lets anyone read, but may still turn a wrong password
		// away if it is offered one.
		server.Client = volunteering{host, credential}
		err = server.Ping(ctx)
	}
	if err := host.explain(hostname, err); err != nil {
		return "", loginFailure(hostname, err)
	}
	if err := store.Put(ctx, credentials.ServerAddressFromRegistry(hostname), credential); err != nil {
		return "", fmt.Errorf("saving the credentials for %s: %w", hostname, err)
	}
	return store.ConfigPath(), nil
}

// volunteering sends a name and password without being challenged.
type volunteering struct {
	host       *host
	credential auth.Credential
}

func (v volunteering) Do(request *http.Request) (*http.Response, error) {
	request.SetBasicAuth(v.credential.Username, v.credential.Password)
	return v.host.Do(request)
}

func loginFailure(hostname string, err error) error {
	switch {
	case errors.Is(err, ErrDenied):
		return fault.New("%s: %w for that name and password", hostname, ErrDenied).Hint("most registries want an access token as the password")
	case errors.Is(err, ErrNotFound):
		return fault.New("%s is not an OCI registry", hostname)
	}
	return err
}

// Logout deletes the saved credentials for a registry, and reports whether
// there were any.
func (c *Client) Logout(ctx context.Context, hostname string) (bool, error) {
	credential, err := c.storedCredential(hostname)
	if err != nil || credential == auth.EmptyCredential {
		return false, err
	}
	store, err := c.store()
	if err != nil {
		return false, err
	}
	return true, credentials.Logout(ctx, store, hostname)
}
