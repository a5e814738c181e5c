package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"oras.land/oras-go/v2/registry/remote/errcode"
)

// SearchPath is skillpm-registry's search, an extension of the OCI API. It
// takes the parameters q, namespace and limit, and answers with [SearchResults].
const SearchPath = "/v2/_skillpm/skills/search"

// MaxSearchResults is the most skills that one search returns.
const MaxSearchResults = 200

// ErrNoSearch means that a registry is not a skillpm-registry.
var ErrNoSearch = errors.New("the registry has no search")

// SearchResults are the best matches, best first.
type SearchResults struct {
	Total  int            `json:"total"` // how many matched in all
	Skills []SearchResult `json:"skills"`
}

// A SearchResult is what a registry says of a skill. None of it is verified.
type SearchResult struct {
	Repository  string `json:"repository"` // without the host
	Version     string `json:"version"`
	Description string `json:"description"`
	Yanked      bool   `json:"yanked,omitempty"` // every version is
}

// Search asks a skillpm-registry for the skills under a namespace, which may
// be "", that match a query.
func (c *Client) Search(ctx context.Context, hostname, namespace, query string, limit int) (SearchResults, error) {
	host := c.host(hostname)
	if _, err := host.registry(); err != nil {
		return SearchResults{}, err
	}
	address := url.URL{Scheme: "https", Host: hostname, Path: SearchPath}
	if host.plainHTTP {
		address.Scheme = "http"
	}
	address.RawQuery = url.Values{"q": {query}, "namespace": {namespace}, "limit": {strconv.Itoa(limit)}}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return SearchResults{}, err
	}
	subject := "the search of " + hostname
	response, err := host.Do(request)
	if _, refusedToken := errors.AsType[*errcode.ErrorResponse](err); refusedToken {
		return SearchResults{}, ErrNoSearch // Only other registries send a client to fetch a token.
	}
	if err != nil {
		return SearchResults{}, host.explain(subject, err)
	}
	defer response.Body.Close()

	var results SearchResults
	body := json.NewDecoder(io.LimitReader(response.Body, MaxManifestSize))
	switch status := response.StatusCode; {
	case status == http.StatusOK && body.Decode(&results) == nil && results.Skills != nil:
		return results, nil
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return SearchResults{}, host.explain(subject, &errcode.ErrorResponse{Method: request.Method, URL: request.URL, StatusCode: status})
	}
	// Other registries turn an unknown path away in every way there is. If it is
	// the credentials that are wrong, asking for the catalog will say so.
	return SearchResults{}, fmt.Errorf("%s: %w", hostname, ErrNoSearch)
}
