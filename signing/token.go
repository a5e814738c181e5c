package signing

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/pkg/browser"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore/pkg/oauthflow"
	"golang.org/x/oauth2"

	"github.com/skillpm/skillpm/internal/fault"
)

const (
	// TokenVariable names the environment variable that holds an OpenID
	// Connect token, for any CI that can issue one.
	TokenVariable = "SIGSTORE_ID_TOKEN"

	// audience is whom Fulcio expects a token to be for.
	audience = "sigstore"

	// GitHub Actions sets these in a job with the id-token permission.
	githubURLVariable   = "ACTIONS_ID_TOKEN_REQUEST_URL"
	githubTokenVariable = "ACTIONS_ID_TOKEN_REQUEST_TOKEN"
)

// Browser is how a login talks to the user: Out shows the address, and In
// takes a code when no browser can be opened.
type Browser struct {
	In  io.Reader
	Out io.Writer
}

// tokenSource returns a fresh OpenID Connect token.
type tokenSource func(context.Context, *http.Client, *root.SigningConfig) (string, error)

func chooseTokenSource(browser *Browser) (tokenSource, error) {
	switch token := strings.TrimSpace(os.Getenv(TokenVariable)); {
	case token != "" && strings.Count(token, ".") != 2:
		return nil, fault.New("%s does not hold an OpenID Connect token", TokenVariable).Hint("set it to the token itself, not to a path")
	case token != "":
		return func(context.Context, *http.Client, *root.SigningConfig) (string, error) { return token, nil }, nil
	case os.Getenv(githubURLVariable) != "" && os.Getenv(githubTokenVariable) != "":
		return githubToken, nil
	case os.Getenv("GITHUB_ACTIONS") == "true":
		return nil, fault.New("this GitHub Actions job has no identity to sign with").Hint("give it `permissions: {id-token: write}`")
	case browser == nil:
		return nil, fault.New("there is no identity to sign with, and no terminal to log in from").
			Hint("set %s to a token for the audience %q, or sign with --key", TokenVariable, audience)
	}
	return browser.login, nil
}

func githubToken(ctx context.Context, client *http.Client, _ *root.SigningConfig) (string, error) {
	const doing = "asking GitHub Actions for an identity token"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, os.Getenv(githubURLVariable), nil)
	if err != nil {
		return "", fmt.Errorf("%s: %w", doing, err)
	}
	query := request.URL.Query()
	query.Set("audience", audience)
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+os.Getenv(githubTokenVariable))
	response, err := client.Do(request)
	if err != nil {
		return "", fmt.Errorf("%s: %w", doing, err)
	}
	defer response.Body.Close()
	var answer struct {
		Value string `json:"value"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer) != nil || answer.Value == "" {
		return "", fmt.Errorf("%s: it answered %s, with no token", doing, response.Status)
	}
	return answer.Value, nil
}

func (b *Browser) login(ctx context.Context, client *http.Client, config *root.SigningConfig) (string, error) {
	issuer, err := root.SelectService(config.OIDCProviderURLs(), []uint32{1}, time.Now())
	if err != nil {
		return "", fault.New("the signing config names nowhere to log in: %w", err).Hint("set %s instead", TokenVariable)
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, client), issuer.URL)
	if err != nil {
		return "", fmt.Errorf("logging in at %s: %w", issuer.URL, err)
	}
	fmt.Fprintln(b.Out, "The address that you log in with will stay in Sigstore's log for good.")
	browser.Stdout = b.Out // a browser's chatter must not end up in --json

	// The flow takes no context, so after Ctrl-C it is left to end by itself.
	var token *oauthflow.OIDCIDToken
	done := make(chan error, 1)
	go func() {
		flow := oauthflow.InteractiveIDTokenGetter{HTMLPage: oauthflow.DefaultIDTokenGetter.HTMLPage, Input: b.In, Output: b.Out}
		var err error
		token, err = flow.GetIDToken(provider, oauth2.Config{
			ClientID: audience, Endpoint: provider.Endpoint(), Scopes: []string{oidc.ScopeOpenID, "email"},
		})
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("logging in at %s: %w", issuer.URL, err)
		}
		return token.RawString, nil
	}
}
