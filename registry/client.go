// Package registry moves skills to and from OCI registries.
//
// A release is an OCI manifest with a config blob, which describes the skill,
// and one layer, its archive. Signatures are Sigstore bundles attached to the
// manifest as referrers. This package carries all of these as bytes and checks
// their digests; what the bytes mean is for packages skill and signing.
//
// To publish, [Repository.Push] a [NewArtifact] with its signature, and
// [Repository.Tag] it last, so that a version is never seen unsigned.
// [Repository.Attach] adds an approval or a yank. To read, take one of
// [Repository.Versions], and give its [Repository.Manifest] to [ReadArtifact].
//
// Credentials are docker's. Everything here is safe for concurrent use.
package registry

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/web"
)

// Limits on what a registry can make the client read.
const (
	maxPages = 200
	maxNames = 100_000 // tags of a repository, or repositories of a registry
)

// A Client talks to any number of registries, sharing connections and tokens.
type Client struct {
	plainHTTP []string
	web       *http.Client
	store     func() (*credentials.DynamicStore, error)

	mutex        sync.Mutex
	hosts        map[string]*host
	repositories map[string]*Repository
}

// NewClient returns a client that uses plain HTTP for loopback and for the
// given hosts. It reads a registry's credentials when that first asks for them,
// and keeps them, so a login counts for the clients made after it.
func NewClient(plainHTTP []string) *Client {
	return &Client{
		plainHTTP:    plainHTTP,
		web:          web.NewClient(plainHTTP),
		store:        sync.OnceValues(openStore),
		hosts:        map[string]*host{},
		repositories: map[string]*Repository{},
	}
}

// CheckRepository returns an error unless name has the form HOST/PATH, with no
// tag or digest.
func CheckRepository(name string) error {
	_, err := parseRepository(name)
	return err
}

func parseRepository(name string) (registry.Reference, error) {
	reference, err := registry.ParseReference(name)
	if err != nil || reference.Registry+"/"+reference.Repository != name {
		return reference, fault.New("%q is not a registry repository", name).
			Hint("write HOST/NAMESPACE/NAME in lower-case letters, digits and hyphens, such as ghcr.io/acme/skills/notes")
	}
	return reference, nil
}

// Repository returns the repository named HOST/PATH, without contacting it.
func (c *Client) Repository(name string) (*Repository, error) {
	reference, err := parseRepository(name)
	if err != nil {
		return nil, err
	}
	host := c.host(reference.Registry)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.repositories[name] == nil {
		c.repositories[name] = &Repository{name: name, host: host, remote: &remote.Repository{
			Client:               host,
			Reference:            reference,
			PlainHTTP:            host.plainHTTP,
			TagListMaxPages:      maxPages,
			ReferrerListMaxPages: maxPages,
			// Many registries refuse deletes, and a stale index harms nobody.
			SkipReferrersGC: true,
		}}
	}
	return c.repositories[name], nil
}

func (c *Client) host(name string) *host {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.hosts[name] == nil {
		c.hosts[name] = c.newHost(name, func() (auth.Credential, error) { return c.storedCredential(name) })
	}
	return c.hosts[name]
}

// Catalog lists a registry's repositories, each as HOST/PATH. Many public
// registries offer no catalog.
func (c *Client) Catalog(ctx context.Context, hostname string) ([]string, error) {
	host := c.host(hostname)
	server, err := host.registry()
	if err != nil {
		return nil, err
	}
	var names []string
	pages := 0
	err = server.Repositories(ctx, "", func(page []string) error {
		for _, path := range page {
			names = append(names, hostname+"/"+path)
		}
		if pages++; pages > maxPages || len(names) > maxNames {
			return errTooLong
		}
		return nil
	})
	return names, host.explain("the list of repositories of "+hostname, err)
}

// Split divides a repository's name into its namespace, HOST/NAMESPACE, and
// its last element, which is the skill's name.
func Split(repository string) (namespace, name string) {
	slash := strings.LastIndexByte(repository, '/')
	return repository[:max(slash, 0)], repository[slash+1:]
}
