package vet_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
)

const repository = "registry.test/acme/notes"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A world is one release, its publisher, and two others who hold keys.
type world struct {
	*vet.Release
	keys  map[string]*signing.PrivateKey
	yanks []signing.Yank
}

func newWorld(declared bool) *world {
	w := &world{keys: map[string]*signing.PrivateKey{}}
	for _, name := range []string{"publisher", "security", "stranger"} {
		w.keys[name] = must(signing.GenerateKey())
	}
	config := must(json.Marshal(skill.Summary{
		Name: "notes", Version: "1.0.0", Content: "h1:x",
		Dependencies: map[string]string{"glossary": "", "vendor.test/shared/style": "^2"},
	}))
	description := registry.Release{Name: "notes", Version: "1.0.0", Config: config, ArchiveDigest: digest.FromString("archive")}
	if declared {
		description.Signer = w.signer("publisher").Key
	}
	w.Release = must(vet.NewRelease(repository, "1.0.0", must(registry.NewArtifact(description)), config))
	return w
}

func (w *world) signer(name string) signing.Signer {
	if name == "" {
		return signing.Signer{}
	}
	return w.keys[name].Public().Signer()
}

// bundle makes what "WHO WHAT" describes.
func (w *world) bundle(description string) registry.Bundle {
	who, what, _ := strings.Cut(description, " ")
	subjects, statement := w.Subjects, signing.Release{Name: "notes", Version: "1.0.0", ContentHash: "h1:x"}
	var predicate signing.Predicate = statement
	switch what {
	case "garbage":
		return registry.Bundle{Data: []byte("{")}
	case "lost":
		return registry.Bundle{}
	case "tested":
		statement.Evals.Cases = []signing.EvalCase{{ShouldTrigger: true, Triggers: 1, Runs: 1}, {Runs: 1}}
		predicate = statement
	case "exempt":
		statement.Evals.Exempt = true
		predicate = statement
	case "older":
		statement.Version = "0.9.0"
		predicate = statement
	case "elsewhere":
		subjects.Manifest = digest.FromString("another manifest").String()
	case "approval":
		predicate = signing.Approval{Name: "notes", Version: "1.0.0", ContentHash: "h1:x", Source: "vendor.test/acme/notes"}
	case "yank", "undo":
		w.yanks = append(w.yanks, signing.Yank{Name: "notes", Version: "1.0.0", Undo: what == "undo"}.After(w.yanks))
		predicate = w.yanks[len(w.yanks)-1]
	}
	return registry.Bundle{Data: must(w.keys[who].Sign(context.Background(), subjects, predicate))}
}

func (w *world) vet(attached, trusted, pinned string) (*vet.Vetted, error) {
	var signers []policy.NamedSigner
	if trusted != "" {
		signers = append(signers, must(policy.SignerSpec{Name: trusted, Key: w.keys[trusted].Public().PEM()}.Resolve()))
	}
	var bundles []registry.Bundle
	for description := range strings.SplitSeq(attached, ", ") {
		if description != "" {
			bundles = append(bundles, w.bundle(description))
		}
	}
	judge := vet.Judge{Verifier: &signing.Verifier{}, Trust: must(policy.LoadTrust("", nil, signers...))}
	return judge.Vet(w.Release, judge.Weigh(context.Background(), w.Release, bundles), w.signer(pinned))
}

func TestSignerAndYank(t *testing.T) {
	for _, test := range []struct {
		attached, trusted, pinned string
		undeclared                bool // the manifest names no signer

		signer, refusal string
		yanked          bool
	}{
		{},
		{attached: "publisher release", signer: "publisher"},
		{attached: "- garbage, - lost, stranger older, publisher release", signer: "publisher"},
		{attached: "- garbage", refusal: "invalid"},
		{attached: "- lost", refusal: "lost or damaged"},
		{attached: "publisher elsewhere", refusal: "invalid"},
		{attached: "publisher older", refusal: `the signed one is "0.9.0"`},
		{attached: "publisher yank", refusal: "does not vouch"},
		{attached: "publisher approval", refusal: "does not vouch"},

		{attached: "stranger release, publisher release, stranger yank", signer: "publisher"},
		{attached: "stranger release, publisher release, stranger yank", undeclared: true, pinned: "publisher", signer: "publisher"},
		{attached: "stranger release, publisher release, stranger yank", undeclared: true, trusted: "publisher", signer: "publisher"},
		{attached: "stranger release, publisher release", undeclared: true, refusal: "which is the publisher"},
		{attached: "security release, publisher release", trusted: "security", signer: "security"},
		{attached: "security release, publisher release", trusted: "security", pinned: "publisher", signer: "publisher"},
		{attached: "stranger release", pinned: "publisher", signer: "stranger"},

		{attached: "publisher release, publisher yank", signer: "publisher", yanked: true},
		{attached: "publisher release, publisher yank, publisher undo", signer: "publisher"},
		{attached: "publisher release, publisher yank, stranger undo", signer: "publisher", yanked: true},
		{attached: "publisher release, security yank", signer: "publisher"},
		{attached: "publisher release, security yank, publisher undo", trusted: "security", signer: "publisher", yanked: true},
		{attached: "publisher release, publisher yank, security undo", trusted: "security", signer: "publisher"},
		{attached: "security release, publisher release, publisher yank", trusted: "security", signer: "security", yanked: true},
	} {
		w := newWorld(!test.undeclared)
		vetted, err := w.vet(test.attached, test.trusted, test.pinned)
		switch {
		case test.refusal != "":
			if err == nil || fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("%+v: got %v", test, err)
			}
		case err != nil:
			t.Errorf("%+v: %v", test, err)
		case vetted.Signer() != w.signer(test.signer) || (vetted.Yank != nil) != test.yanked:
			t.Errorf("%+v: got the signer %s and the yank %v", test, vetted.Signer(), vetted.Yank)
		case (vetted.TrustedAs != "") != (test.trusted != "" && test.trusted == test.signer):
			t.Errorf("%+v: trusted as %q", test, vetted.TrustedAs)
		}
	}
}

func TestManifestNamesAKeylessPublisher(t *testing.T) {
	by := func(kind signing.Kind, workflow string) vet.Signature {
		signer := signing.Signer{Issuer: "https://issuer.test", Identity: "https://git.test/" + workflow}
		return vet.Signature{Statement: &signing.Statement{Kind: kind, Signer: signer, Yank: &signing.Yank{}}}
	}
	w, publisher := newWorld(true), by(signing.KindRelease, "release.yml@refs/tags/v1")
	w.Artifact.Annotations[registry.AnnotationSigner] = vet.Declaration(publisher.Signer)
	vetted, err := vet.Judge{Trust: &policy.Trust{}}.Vet(w.Release, &vet.Evidence{
		Signatures: []vet.Signature{by(signing.KindRelease, "test.yml@refs/tags/v1"), publisher},
		Yanks:      []vet.Signature{by(signing.KindYank, "release.yml@refs/heads/main")},
	}, signing.Signer{})
	if err != nil || vetted.Signer() != publisher.Signer || vetted.Yank == nil {
		t.Errorf("got %+v, %v", vetted, err)
	}
}

func TestUncheckedBundleMattersUnlessEveryoneHasAKey(t *testing.T) {
	for declared, wantRefusal := range map[bool]bool{true: false, false: true} {
		w := newWorld(declared)
		evidence := must(w.vet("publisher release", "", "")).Evidence
		evidence.Rejected = append(evidence.Rejected, signing.ErrUnchecked)
		if _, err := (vet.Judge{Trust: &policy.Trust{}}).Vet(w.Release, evidence, signing.Signer{}); (err != nil) != wantRefusal {
			t.Errorf("with a declared key %v: got %v", declared, err)
		}
	}
}

func TestEvalsCountOnlyForTheirOwnSigner(t *testing.T) {
	w := newWorld(true)
	files := &skill.Package{Summary: *w.Summary, Document: skill.ParseDocument([]byte("---\nname: notes\n---\n"))}
	facts := must(w.vet("publisher exempt, stranger tested, security approval", "", "")).Facts(files)
	if len(facts.Signers) != 2 || !slices.Equal(facts.EvalsPassedBy, []signing.Signer{w.signer("stranger")}) ||
		!slices.Equal(facts.Approvers, []signing.Signer{w.signer("security")}) {
		t.Errorf("got %+v", facts)
	}
}

func TestPromotedSkillStaysInItsNamespace(t *testing.T) {
	for attached, want := range map[string]string{
		"publisher release":                    "[{glossary registry.test/acme/glossary *} {style vendor.test/shared/style ^2}]",
		"publisher release, security approval": "[{glossary registry.test/acme/glossary *} {style registry.test/acme/style ^2}]",
	} {
		if got := fmt.Sprint(must(newWorld(true).vet(attached, "", "")).Dependencies()); got != want {
			t.Errorf("%s: got %s", attached, got)
		}
	}
}
