package signing

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/sign"

	"github.com/skillpm/skillpm/internal/fault"
)

// Keyless is a Credential that signs with a throwaway key, which Sigstore's
// certificate authority binds to a CI workflow or an e-mail address. Each
// signature, and that identity, goes into the service's log for good.
type Keyless struct {
	sigstore *Sigstore
	token    tokenSource

	mutex sync.Mutex
	held  *session
}

// A session is a throwaway key with its certificate, and where to record what
// it signs.
type session struct {
	key         *PrivateKey
	certificate *x509.Certificate
	config      *root.SigningConfig
}

// NewKeyless chooses an identity: SIGSTORE_ID_TOKEN, else the GitHub Actions
// job's, else a login through browser, which may be nil. Tokens are
// short-lived, so nothing is requested until the first use.
func NewKeyless(sigstore *Sigstore, browser *Browser) (*Keyless, error) {
	if sigstore.Offline {
		return nil, fault.Usage("keyless signing needs the network").Hint("sign with --key, or leave --offline out")
	}
	// With half of a private service, the other half would be the public one.
	if (sigstore.TrustedRoot == "") != (sigstore.SigningConfig == "") {
		return nil, fault.Usage("signing with a private Sigstore needs both its trusted root and its signing config").
			Hint("pass --trusted-root and --signing-config, or set both in your config.yaml")
	}
	token, err := chooseTokenSource(browser)
	if err != nil {
		return nil, err
	}
	return &Keyless{sigstore: sigstore, token: token}, nil
}

// Signer implements Credential.
func (k *Keyless) Signer(ctx context.Context) (Signer, error) {
	held, err := k.prepare(ctx)
	if err != nil {
		return Signer{}, err
	}
	summary, err := certificate.SummarizeCertificate(held.certificate)
	return Signer{Issuer: summary.Issuer, Identity: summary.SubjectAlternativeName}, err
}

// Sign implements Credential.
func (k *Keyless) Sign(ctx context.Context, subjects Subjects, predicate Predicate) ([]byte, error) {
	payload, err := encodeStatement(subjects, predicate, "")
	if err != nil {
		return nil, err
	}
	held, err := k.prepare(ctx)
	if err != nil {
		return nil, err
	}
	options, err := k.witnesses(ctx, held.config)
	if err != nil {
		return nil, err
	}
	options.CertificateProvider = issued(held.certificate.Raw)

	// The log's client has no time limit of its own.
	limited, cancel := context.WithTimeout(ctx, 4*requestTimeout)
	defer cancel()
	options.Context = limited
	signed, err := signBundle(payload, held.key, options)
	if err != nil {
		return nil, fmt.Errorf("recording the signature with Sigstore: %w", err)
	}
	verifier := Verifier{Sigstore: k.sigstore}
	if _, err := verifier.Verify(ctx, signed, cmp.Or(subjects.Manifest, subjects.Archive)); err != nil {
		return nil, fault.New("Sigstore's answer does not pass its own trusted root: %w", err).
			Hint("check that the trusted root and the signing config are of the same service")
	}
	return signed, nil
}

// prepare returns a session that has some minutes left. One serves until it
// nears its end, so that publishing many skills takes one login.
func (k *Keyless) prepare(ctx context.Context) (*session, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.held != nil && time.Until(k.held.certificate.NotAfter) > 4*requestTimeout {
		return k.held, nil
	}
	// What would make a signature useless is found out before anything is logged.
	if _, err := k.sigstore.trustedRoot(ctx); err != nil {
		return nil, err
	}
	config, err := k.sigstore.signingConfig(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := k.witnesses(ctx, config); err != nil {
		return nil, err
	}
	k.held, err = k.certify(ctx, config)
	return k.held, err
}

// witnesses returns the timestamp authorities and logs that config asks for.
func (k *Keyless) witnesses(ctx context.Context, config *root.SigningConfig) (sign.BundleOptions, error) {
	var options sign.BundleOptions
	authorities, err := selectServices(config.TimestampAuthorityURLs(), config.TimestampAuthorityURLsConfig(), sign.TimestampAuthorityAPIVersions)
	if err != nil {
		return options, fmt.Errorf("the signing config: timestamp authorities: %w", err)
	}
	for _, service := range authorities {
		options.TimestampAuthorities = append(options.TimestampAuthorities,
			sign.NewTimestampAuthority(&sign.TimestampAuthorityOptions{URL: service.URL, Transport: k.sigstore.client(ctx).Transport}))
	}
	logs, err := selectServices(config.RekorLogURLs(), config.RekorLogURLsConfig(), sign.RekorAPIVersions)
	if err != nil {
		return options, fmt.Errorf("the signing config: logs: %w", err)
	}
	for _, service := range logs {
		options.TransparencyLogs = append(options.TransparencyLogs,
			sign.NewRekor(&sign.RekorOptions{BaseURL: service.URL, Version: service.MajorAPIVersion, Retries: 1}))
	}
	if len(authorities)+len(logs) == 0 {
		return options, errors.New("the signing config names no log or timestamp authority, so no one could tell when a signature was made")
	}
	return options, nil
}

func selectServices(services []root.Service, wanted root.ServiceConfiguration, versions []uint32) ([]root.Service, error) {
	if len(services) == 0 {
		return nil, nil
	}
	return root.SelectServices(services, wanted, versions, time.Now())
}

// certify makes a key, and has it certified for the signer's identity.
func (k *Keyless) certify(ctx context.Context, config *root.SigningConfig) (*session, error) {
	authority, err := root.SelectService(config.FulcioCertificateAuthorityURLs(), sign.FulcioAPIVersions, time.Now())
	if err != nil {
		return nil, fmt.Errorf("the signing config: certificate authorities: %w", err)
	}
	client := k.sigstore.client(ctx)
	token, err := k.token(ctx, client, config)
	if err != nil {
		return nil, err
	}
	key, err := GenerateKey()
	if err != nil {
		return nil, err
	}
	fulcio := sign.NewFulcio(&sign.FulcioOptions{BaseURL: authority.URL, Transport: client.Transport})
	der, err := fulcio.GetCertificate(ctx, keypair{key}, &sign.CertificateProviderOptions{IDToken: token})
	if err != nil {
		return nil, fault.New("getting a certificate from %s: %w", authority.URL, err).
			Hint("the identity token must be fresh, for the audience %q, and from an issuer that the service accepts", audience)
	}
	parsed, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, fmt.Errorf("the certificate from %s: %w", authority.URL, err)
	}
	return &session{key, parsed, config}, nil
}

// issued is a certificate in hand, for sigstore-go, which expects to fetch one.
type issued []byte

func (der issued) GetCertificate(context.Context, sign.Keypair, *sign.CertificateProviderOptions) ([]byte, error) {
	return der, nil
}
