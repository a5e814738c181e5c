//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
)

// The bundles are those of sigstore/sigstore-conformance, whose README gives
// the layout and the defaults.
func TestSigstoreConformance(t *testing.T) {
	data := filepath.Join(folderFromEnv(t, "SKILLPM_TEST_DATA"), "sigstore-conformance")
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/sigstore/sigstore-go").Output()
	must(t, err)
	publicRoot := filepath.Join(strings.TrimSpace(string(module)), "examples", "trusted-root-public-good.json")
	bundles, err := filepath.Glob(filepath.Join(data, "*", "bundle.sigstore.json"))
	if err != nil || len(bundles) != 70 {
		t.Fatalf("found %d of 70 cases: %v", len(bundles), err)
	}

	for _, path := range bundles {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			fileOr := func(name, fallback string) string {
				if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
					return fallback
				}
				return filepath.Join(dir, name)
			}
			textOr := func(name, fallback string) string {
				if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
					return strings.TrimSpace(string(text))
				}
				return fallback
			}
			spec := policy.SignerSpec{Key: fileOr("key.pub", "")}
			if spec.Key == "" {
				spec.Issuer = textOr("issuer", "https://token.actions.githubusercontent.com")
				spec.Identity = textOr("identity", "https://github.com/sigstore-conformance/extremely-dangerous-public-oidc-beacon/"+
					".github/workflows/extremely-dangerous-oidc-beacon.yml@refs/heads/main")
			}
			err := verifyBlob(t, path, fileOr("artifact", filepath.Join(data, "a.txt")), fileOr("trusted_root.json", publicRoot), spec)
			if (err != nil) != strings.HasSuffix(dir, "_fail") {
				t.Errorf("got %v\n%s", err, textOr("README", ""))
			}
			t.Log(err)
		})
	}
}

// verifyBlob checks a file's bundle by the steps that `skillpm verify` takes.
func verifyBlob(t *testing.T, bundlePath, blobPath, trustedRoot string, spec policy.SignerSpec) error {
	bundle, err := os.ReadFile(bundlePath)
	must(t, err)
	blob, err := os.ReadFile(blobPath)
	must(t, err)
	signer, err := spec.Resolve()
	if err != nil {
		return err
	}
	trust, err := policy.LoadTrust("", nil, signer)
	must(t, err)
	verifier := signing.Verifier{Keys: trust.Keys(), Sigstore: &signing.Sigstore{TrustedRoot: trustedRoot, Offline: true}}
	statement, err := verifier.Verify(t.Context(), bundle, digest.FromBytes(blob).String())
	if err != nil {
		return err
	}
	if _, trusted := trust.Name(policy.Local, statement.Signer); !trusted {
		return fmt.Errorf("%s is not trusted", statement.Signer)
	}
	return nil
}
