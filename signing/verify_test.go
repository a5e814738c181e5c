package signing

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/opencontainers/go-digest"
	"github.com/sigstore/sigstore-go/pkg/sign"

	"github.com/skillpm/skillpm/internal/fault"
)

const emptyRoot = `{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error()+"\n"+fault.HintOf(err), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func wantRefusal(t *testing.T, err, want error) {
	t.Helper()
	for _, sentinel := range []error{ErrInvalid, ErrUnknownKey, ErrUnchecked} {
		if errors.Is(err, sentinel) != errors.Is(want, sentinel) || fault.KindOf(err) != fault.Refused {
			t.Fatalf("got %v, want a refusal that is only %q", err, want)
		}
	}
}

func notes() (Package, Release) {
	subjects := Subjects{digest.FromString("manifest").String(), digest.FromString("archive").String()}
	return Package{"notes", "1.2.0", "h1:abc", subjects}, Release{Name: "notes", Version: "1.2.0", ContentHash: "h1:abc"}
}

// foreignBundle signs a statement that carries no key, as cosign does.
func foreignBundle(key *PrivateKey, predicateType, about string, options sign.BundleOptions) []byte {
	payload := fmt.Sprintf(`{"_type":%q,"subject":[{"digest":{"sha256":%q}}],"predicateType":%q,"predicate":{}}`,
		inTotoType, digest.Digest(about).Encoded(), predicateType)
	return must(signBundle([]byte(payload), key, options))
}

func TestReleaseVerifiesFromItsBytesAloneAgainstEitherSubject(t *testing.T) {
	packed, release := notes()
	release.Evals = Evals{Passed: 99, Total: 99, Cases: []EvalCase{{"회의록 <정리>", true, 3, 3, ""}, {"no", false, 2, 3, ""}}}
	_, edwards, _ := ed25519.GenerateKey(rand.Reader)
	for name, key := range map[string]*PrivateKey{
		"P-256":   must(GenerateKey()),
		"P-384":   must(newPrivateKey(must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)))),
		"Ed25519": must(newPrivateKey(edwards)),
		"RSA":     must(newPrivateKey(must(rsa.GenerateKey(rand.Reader, 2048)))),
	} {
		bundle := must(key.Sign(t.Context(), packed.Subjects, release))
		counted := release
		counted.Evals.Passed, counted.Evals.Total = 1, 2
		for _, about := range []string{packed.Manifest, packed.Archive} {
			got, err := new(Verifier).Verify(t.Context(), bundle, about)
			want := &Statement{Kind: KindRelease, PredicateType: ReleaseType, Signer: key.Public().Signer(), Digest: about, Subjects: packed.Subjects, Release: &counted}
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s: %v\n%s", name, err, diff)
			}
		}
	}
}

func TestAlteredBundlesAreInvalid(t *testing.T) {
	packed, release := notes()
	key, stranger := must(GenerateKey()), must(GenerateKey())
	bundle := must(key.Sign(t.Context(), packed.Subjects, release))
	payload := must(encodeStatement(packed.Subjects, release, key.public.PEM()))
	withPayload := func(old, new string) []byte {
		altered := bytes.ReplaceAll(payload, []byte(old), []byte(new))
		return bytes.Replace(bundle, base64.StdEncoding.AppendEncode(nil, payload), base64.StdEncoding.AppendEncode(nil, altered), 1)
	}
	strangers := must(signBundle(payload, stranger, sign.BundleOptions{}))
	for name, data := range map[string][]byte{
		"a changed version":                 withPayload("1.2.0", "1.2.1"),
		"a changed predicate type":          withPayload(ReleaseType, ApprovalType),
		"a stranger who carries our key":    strangers,
		"a stranger who also names our key": bytes.Replace(strangers, []byte(stranger.public.Hint()), []byte(key.public.Hint()), 1),
		"another subject":                   must(key.Sign(t.Context(), Subjects{Archive: packed.Archive}, release)),
		"half a bundle":                     bundle[:len(bundle)/2],
		"an empty object":                   []byte("{}"),
		"nothing":                           nil,
		"too much":                          append(bytes.Repeat([]byte(" "), MaxBundleBytes), bundle...),
	} {
		t.Run(name, func(t *testing.T) {
			verifier := Verifier{Keys: []PublicKey{key.public, stranger.public}}
			_, err := verifier.Verify(t.Context(), data, packed.Manifest)
			wantRefusal(t, err, ErrInvalid)
		})
	}
}

func TestCosignsBundleNeedsAKnownKey(t *testing.T) {
	packed, _ := notes()
	key := must(GenerateKey())
	bundle := foreignBundle(key, CosignType, packed.Manifest, sign.BundleOptions{})

	verifier := Verifier{Keys: []PublicKey{must(GenerateKey()).public}}
	_, err := verifier.Verify(t.Context(), bundle, packed.Manifest)
	wantRefusal(t, err, ErrUnknownKey)
	wantError(t, err, key.public.Signer().String())

	verifier.Keys = append(verifier.Keys, key.public)
	statement := must(verifier.Verify(t.Context(), bundle, packed.Manifest))
	if statement.Kind != KindSignature || statement.Signer != key.public.Signer() || statement.CheckRelease(packed, packed) != nil {
		t.Errorf("got %+v", statement)
	}
	wantError(t, statement.CheckRelease(Package{Version: "2.0.0"}, packed), `requested version is "2.0.0", but the packed one is "1.2.0"`)
}

func TestOnlyAReleasePassesForOne(t *testing.T) {
	packed, _ := notes()
	key := must(GenerateKey())
	verifier := Verifier{Keys: []PublicKey{key.public}}
	for kind, bundle := range map[Kind][]byte{
		KindApproval: must(key.Sign(t.Context(), packed.Subjects, Approval{Name: "notes", Version: "1.2.0", ContentHash: "h1:abc"})),
		KindYank:     must(key.Sign(t.Context(), packed.Subjects, Yank{Name: "notes", Version: "1.2.0"})),
		KindOther:    foreignBundle(key, "https://spdx.dev/Document", packed.Manifest, sign.BundleOptions{}),
		KindRelease:  foreignBundle(key, ReleaseType, packed.Manifest, sign.BundleOptions{}), // one that says nothing
	} {
		statement := must(verifier.Verify(t.Context(), bundle, packed.Manifest))
		if err := statement.CheckRelease(packed, packed); statement.Kind != kind || fault.KindOf(err) != fault.Refused {
			t.Errorf("%s: is of kind %s, and as a release gives %v", kind, statement.Kind, err)
		}
		if err := statement.CheckAbout(packed, packed); (err == nil) != (kind == KindApproval || kind == KindYank) {
			t.Errorf("%s: CheckAbout gives %v", kind, err)
		}
	}
}

func TestRequestedSignedAndPackedMustAgree(t *testing.T) {
	packed, release := notes()
	bundle := must(must(GenerateKey()).Sign(t.Context(), packed.Subjects, release))
	statement := must(new(Verifier).Verify(t.Context(), bundle, packed.Manifest))
	if err := errors.Join(statement.CheckRelease(packed, packed), statement.CheckRelease(Package{}, packed)); err != nil {
		t.Fatal(err)
	}
	for field, other := range map[string]Package{
		"name":            {Name: "minutes"},
		"version":         {Version: "2.0.0"},
		"content hash":    {ContentHash: "h1:xyz"},
		"manifest digest": {Subjects: Subjects{Manifest: packed.Archive}},
		"archive digest":  {Subjects: Subjects{Archive: packed.Manifest}},
	} {
		wantError(t, statement.CheckRelease(other, packed), "the requested "+field)
		wantError(t, statement.CheckRelease(packed, other), "the signed "+field)
	}
}

func TestTheTrustedRootIsSoughtOnlyForKeylessAndNeverOffline(t *testing.T) {
	packed, release := notes()
	key := must(GenerateKey())
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
	certificate := must(x509.CreateCertificate(rand.Reader, template, template, key.signer.Public(), key.signer))
	keyless := foreignBundle(key, CosignType, packed.Manifest, sign.BundleOptions{CertificateProvider: issued(certificate)})
	dir := t.TempDir()
	rootFile := func(name, text string) string {
		path := filepath.Join(dir, name)
		must(0, os.WriteFile(path, []byte(text), 0o644))
		return path
	}

	for name, test := range map[string]struct {
		sigstore *Sigstore
		want     error
		text     string
		requests int
	}{
		"offline":        {&Sigstore{Offline: true, CacheDir: t.TempDir()}, ErrUnchecked, "not in the cache", 0},
		"network down":   {&Sigstore{CacheDir: t.TempDir()}, ErrUnchecked, "no route", 1},
		"a missing root": {&Sigstore{TrustedRoot: filepath.Join(dir, "missing.json")}, ErrUnchecked, "missing.json", 0},
		"a broken root":  {&Sigstore{TrustedRoot: rootFile("broken.json", "{")}, ErrUnchecked, "not a Sigstore trusted root", 0},
		"another's root": {
			&Sigstore{TrustedRoot: rootFile("empty.json", "\ufeff"+emptyRoot)},
			ErrInvalid, "another Sigstore", 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			requests := 0
			test.sigstore.Transport = transportFunc(func(*http.Request) (*http.Response, error) {
				requests++
				return nil, errors.New("no route")
			})
			verifier := Verifier{Sigstore: test.sigstore}
			must(verifier.Verify(t.Context(), must(key.Sign(t.Context(), packed.Subjects, release)), packed.Manifest))
			if requests != 0 {
				t.Fatal("a key's bundle led to a request")
			}
			for range 2 {
				_, err := verifier.Verify(t.Context(), keyless, packed.Manifest)
				wantRefusal(t, err, test.want)
				wantError(t, err, test.text)
			}
			if requests != test.requests {
				t.Errorf("%d requests, want %d", requests, test.requests)
			}
		})
	}
}

func TestAFailureToLoadTheRootIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sigstore := &Sigstore{TrustedRoot: filepath.Join(t.TempDir(), "root.json")}
		_, err := sigstore.trustedRoot(t.Context())
		wantError(t, err, "root.json")
		must(0, os.WriteFile(sigstore.TrustedRoot, []byte(emptyRoot), 0o644))
		time.Sleep(time.Minute)
		if _, err := sigstore.trustedRoot(t.Context()); err != nil {
			t.Error(err)
		}
	})
}

func FuzzVerify(f *testing.F) {
	packed, release := notes()
	key := must(GenerateKey())
	f.Add(must(key.Sign(f.Context(), packed.Subjects, release)))
	f.Add(foreignBundle(key, CosignType, packed.Manifest, sign.BundleOptions{}))
	f.Add([]byte(`{"mediaType":"application/vnd.dev.sigstore.bundle.v0.3+json","verificationMaterial":{"publicKey":{}},"dsseEnvelope":{}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		statement, err := new(Verifier).Verify(t.Context(), data, packed.Manifest)
		if err == nil && statement.Signer.IsZero() || err != nil && fault.KindOf(err) != fault.Refused {
			t.Errorf("got %+v, %v", statement, err)
		}
	})
}
