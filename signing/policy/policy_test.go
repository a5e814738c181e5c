package policy

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/signing/identity"
)

const (
	actions  = "https://token.actions.githubusercontent.com"
	workflow = "https://github.com/acme/skills/.github/workflows/release.yml"
	badHash  = "h1:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="
)

func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1")) // the command line, parsed later, can choose another
	m.Run()
}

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

// key returns the same key for the same name.
func key(name string) identity.PublicKey {
	return must(identity.NewPublicKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte(name), 32)[:32]).Public()))
}

func signers(names ...string) (list []identity.Signer) {
	for _, name := range names {
		list = append(list, key(name).Signer())
	}
	return list
}

// folder makes a folder with a file, and with acme.pub and security.pub.
func folder(t *testing.T, name, text string) string {
	dir := t.TempDir()
	for name, text := range map[string]string{name: text, "acme.pub": key("acme").PEM(), "security.pub": key("security").PEM()} {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func TestARefusalNamesTheFileAndTheRule(t *testing.T) {
	policy := must(Load(Locations{ConfigDir: folder(t, FileName, `allow:
  - source: ghcr.io/acme/**
    signers: [{issuer: "`+actions+`", identity: "`+workflow+`@*"}]
  - source: ghcr.io/acme/skills/**
    signers: [{key: acme.pub}]
    approvers: [{key: security.pub}]
    evals: passed
  - source: github.com/acme/skills
  - source: github.com/acme/tools/skills/*
deny: {capabilities: [hooks], content: ["`+badHash+`"]}
`)}))
	for want, change := range map[string]func(*Facts){
		"": func(*Facts) {},
		"policy.yaml (allow): no entry matches the source local":                     func(f *Facts) { f.Source = Local },
		"github.com/acme/skills/** would allow":                                      func(f *Facts) { f.Source = "github.com/acme/skills/notes" },
		"policy.yaml:2 (allow.signers): it must be signed by https://":               func(f *Facts) { f.Signers = nil },
		"and is signed by key sha256:":                                               func(f *Facts) { f.Signers = signers("security") },
		"policy.yaml:4 (allow.approvers): it must be approved by security, and is a": func(f *Facts) { f.Approvers = signers("acme") },
		"policy.yaml:4 (allow.evals)":                                                func(f *Facts) { f.Signers, f.EvalsPassedBy = signers("acme", "stranger"), signers("stranger") },
		"policy.yaml (deny.capabilities): it has the capability hooks":               func(f *Facts) { f.Capabilities = []string{"scripts", "hooks"} },
		"policy.yaml (deny.content)":                                                 func(f *Facts) { f.ContentHash = badHash },
	} {
		facts := Facts{Source: "ghcr.io/acme/skills/notes", Signers: signers("acme"), EvalsPassedBy: signers("acme"), Approvers: signers("security")}
		change(&facts)
		err := policy.Check(facts)
		if want == "" && err == nil {
			continue
		}
		wantError(t, err, want)
		if fault.KindOf(err) != fault.Refused || !errors.As(err, new(*Refusal)) {
			t.Errorf("%v is not a refusal", err)
		}
	}

	if policy.CheckSource("github.com/acme/tools") == nil || policy.CheckPrefix("github.com/acme/tools") != nil || policy.CheckPrefix("github.com/acme/tools/docs") == nil {
		t.Error("a repository may be contacted only if an allowed path is under it")
	}
}

func TestADoubtfulFileIsARefusal(t *testing.T) {
	const entry = "allow:\n  - source: local\n    "
	for text, want := range map[string]string{
		"alow: []":                                `:1: unknown key "alow"`,
		entry + "signer: []":                      `:3: unknown key "signer"`,
		"allow:\n# - source: local":               `"allow" has no value`,
		entry + "signers:\n#  - key: acme.pub":    `:3: "signers" has no value`,
		entry + "signers: []":                     ":2: signers is empty",
		entry + `evals: ""`:                       `"evals" has no value`,
		entry + "evals: true":                     `can only be "passed"`,
		entry + "signers: [{key: lost.pub}]":      "lost.pub",
		entry + "signers: [{identity: a@b.c}]":    "both an issuer and an identity",
		entry + "signers: [{}]":                   "a signer needs a key",
		"allow: [{evals: passed}]":                "a source pattern is needed",
		"allow: [~]":                              "a list item has no value",
		"deny: {capabilities: [hook]}":            `"hook" is not a capability`,
		"deny: {content: [sha256:00]}":            "not a content hash",
		"allow: []\n---\nallow: [{source: '**'}]": "second YAML document",
		"\n":                   "is empty",
		"# allow: []\n":        "only comments",
		"\xff\xfe\r\x00\n\x00": "is empty", // as PowerShell saves nothing
		"- local":              "policy.yaml:1",
	} {
		_, err := Load(Locations{ConfigDir: folder(t, FileName, text)})
		wantError(t, err, want)
		if fault.KindOf(err) != fault.Refused {
			t.Errorf("%q: %v is not a refusal", text, err)
		}
	}
	_, err := Load(Locations{Files: []string{filepath.Join(t.TempDir(), "typo.yaml")}})
	wantError(t, err, "typo.yaml")

	dir := t.TempDir()
	if os.Symlink("unmounted", filepath.Join(dir, FileName)) == nil {
		_, err = Load(Locations{ConfigDir: dir})
		wantError(t, err, "cannot be read")
	}
}

func TestEveryLayerIsObeyed(t *testing.T) {
	deny := func(name, capability string) string { return folder(t, name, "deny: {capabilities: ["+capability+"]}") }
	SetOrganisationFileForTest(filepath.Join(deny(FileName, "hooks"), FileName))
	defer SetOrganisationFileForTest("")
	policy := must(Load(Locations{deny(FileName, "plugin"), deny(ProjectFileName, "shell"), []string{filepath.Join(deny("x.yaml", "tools"), "x.yaml")}}))
	for _, capability := range []string{"hooks", "plugin", "shell", "tools", "scripts"} {
		if err := policy.Check(Facts{Source: Local, Capabilities: []string{capability}}); (err == nil) != (capability == "scripts") {
			t.Errorf("%s: %v", capability, err)
		}
	}
	wantError(t, must(Load(Locations{ConfigDir: folder(t, FileName, "allow: []")})).CheckSource(Local), "no entry matches")
}

func TestAProjectReadsNothingOutsideItself(t *testing.T) {
	outside := folder(t, FileName, "allow: []")
	link := func(name, target string) string {
		dir := folder(t, ProjectFileName, "allow: [{source: local, signers: [{key: acme.pub}]}]")
		must(0, os.Remove(filepath.Join(dir, name)))
		if err := os.Symlink(filepath.Join(outside, target), filepath.Join(dir, name)); err != nil {
			t.Skip(err)
		}
		return dir
	}
	naming := func(path string) string {
		return folder(t, ProjectFileName, fmt.Sprintf("allow: [{source: local, signers: [{key: %q}]}]", path))
	}
	for _, project := range []string{
		naming(filepath.Join(outside, "acme.pub")), naming("../" + filepath.Base(outside) + "/acme.pub"),
		link("acme.pub", "acme.pub"), link(ProjectFileName, FileName),
	} {
		_, err := Load(Locations{ProjectDir: project})
		wantError(t, err, "not a file inside the project")
	}
}

func TestWhoIsTrusted(t *testing.T) {
	config := folder(t, FileName, "allow: [{source: ghcr.io/acme/**, signers: [{key: acme.pub}]}]")
	project := folder(t, ProjectFileName, "allow: [{source: '**', signers: [{key: security.pub}]}]")
	inPlace := func(name string) NamedSigner { return must(SignerSpec{Name: name, Key: key(name).PEM()}.Resolve()) }
	must(TrustFileIn(config).Add("github.com/friend/**", inPlace("friend")))
	trust := must(LoadTrust(config, must(Load(Locations{ConfigDir: config, ProjectDir: project})), inPlace("flag")))
	for source, want := range map[string][]string{
		"ghcr.io/acme/notes":      {"acme", "flag"},
		"github.com/friend/notes": {"friend", "flag"},
		Local:                     {"flag"},
	} {
		var got []string
		for _, signer := range append(signers("acme", "friend", "flag", "security"), identity.Signer{}) {
			if name, trusted := trust.Name(source, signer); trusted {
				got = append(got, name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %v are trusted, want %v", source, got, want)
		}
	}
	if len(trust.Keys()) != 4 {
		t.Errorf("%d keys are known, want the project's too", len(trust.Keys()))
	}
}

func TestTrustEditsKeepComments(t *testing.T) {
	const entry = "  - {source: local, key: acme.pub} # note\n"
	for _, text := range []string{"# note", "# note\n\nsigners: []\n\n# note\n", "signers:\n# note\n", "---\n# note\nsigners:\n" + entry} {
		file := TrustFileIn(folder(t, "trust.yaml", text))
		must(file.Add(AnySource, must(SignerSpec{Key: key("new").PEM()}.Resolve())))
		after := string(must(os.ReadFile(string(file))))
		if strings.Count(after, "# note") != strings.Count(text, "# note") || len(must(file.List())) != 1+strings.Count(text, entry) {
			t.Errorf("%q became %q", text, after)
		}
	}
}

func TestTrustEditsTakeTurns(t *testing.T) {
	file := TrustFileIn(t.TempDir())
	var group sync.WaitGroup
	for name := range strings.FieldsSeq("a b c d e f") {
		group.Go(func() { must(file.Add(AnySource, must(SignerSpec{Key: key(name).PEM()}.Resolve()))) })
	}
	group.Wait()
	if saved := must(file.List()); len(saved) != 6 {
		t.Errorf("%d of 6 signers were kept", len(saved))
	}
}

func TestIdentityPatterns(t *testing.T) {
	const anyRepository = "https://github.com/acme/*/.github/workflows/release.yml@refs/heads/main"
	for _, test := range []struct {
		pattern, identity string
		want              bool
	}{
		{workflow, workflow + "@refs/tags/v1", true},
		{workflow + "@*", workflow, true}, // as a lock pins it
		{workflow + "@refs/tags/*", workflow + "@refs/tags/notes/v1", true},
		{workflow + "@refs/tags/*", workflow + "@refs/heads/main", false},
		{workflow, workflow + ".evil.yml@refs/tags/v1", false},
		{anyRepository, workflow + "@refs/heads/main", true},
		{anyRepository, "https://github.com/acme/x/.github/workflows/test.yml@refs/heads/a/.github/workflows/release.yml@refs/heads/main", false},
		{"*@acme.com", "ci@acme.com", true},
		{"*@acme.com", "ci@acme.com.evil.com", false},
		{"*@acme.com", workflow + "@refs/heads/x@acme.com", false},
	} {
		named := must(SignerSpec{Issuer: actions, Identity: test.pattern}.Resolve())
		if named.Matches(identity.Signer{Issuer: actions, Identity: test.identity}) != test.want ||
			named.Matches(identity.Signer{Issuer: "https://other", Identity: test.identity}) {
			t.Errorf("%s against %s: want %t, and only from its issuer", test.pattern, test.identity, test.want)
		}
	}
}

func TestAddingALayerNeverTurnsARefusalIntoAPass(t *testing.T) {
	pick := func(choices ...string) *rapid.Generator[string] { return rapid.SampledFrom(choices) }
	people := rapid.Map(rapid.SliceOfN(pick("a", "b"), 0, 2), func(names []string) []identity.Signer { return signers(names...) })
	entry := rapid.Custom(func(t *rapid.T) string {
		return "{source: '" + pick("**", "x.io/**", "x.io/a/*", "x.io/a/b", Local).Draw(t, "source") + "'" +
			pick("", ", signers: [{key: a}]", ", signers: [{key: a}, {key: b}]").Draw(t, "signers") +
			pick("", "", ", approvers: [{key: b}]").Draw(t, "approvers") + pick("", "", ", evals: passed").Draw(t, "evals") + "}"
	})
	layers := rapid.Custom(func(t *rapid.T) layer {
		text := pick("deny: {}\n", "deny: {capabilities: [hooks]}\n", "deny: {content: ['"+badHash+"']}\n").Draw(t, "deny")
		if rapid.Bool().Draw(t, "has allow") {
			text += "allow: [" + strings.Join(rapid.SliceOfN(entry, 0, 3).Draw(t, "allow"), ", ") + "]"
		}
		return must(parseLayer("policy.yaml", []byte(text), func(name string) ([]byte, error) { return []byte(key(name).PEM()), nil }))
	})
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		facts := Facts{
			Source:  pick("x.io/a/b", "x.io/a/c", "x.io/d", "y.io/a", Local).Draw(t, "source"),
			Signers: people.Draw(t, "signers"), EvalsPassedBy: people.Draw(t, "evals"), Approvers: people.Draw(t, "approvers"),
			Capabilities: rapid.SliceOfN(pick("hooks", "scripts"), 0, 2).Draw(t, "capabilities"),
			ContentHash:  pick(badHash, "h1:other").Draw(t, "hash"),
		}
		before, added := rapid.SliceOfN(layers, 0, 3).Draw(t, "layers"), layers.Draw(t, "added")
		after := &Policy{slices.Insert(slices.Clone(before), rapid.IntRange(0, len(before)).Draw(t, "place"), added)}
		allows := func(layers ...layer) bool { return (&Policy{layers}).Check(facts) == nil }
		allowed := allows(after.layers...)
		if allowed != (allows(before...) && allows(added)) {
			t.Fatalf("together %t, but apart %t and %t", allowed, allows(before...), allows(added))
		}
		if allowed && errors.Join(after.CheckSource(facts.Source), after.CheckPrefix(strings.Split(facts.Source, "/")[0])) != nil {
			t.Fatal("an early check refuses what the full one allows")
		}
		verdicts[allowed]++
	})
	if len(verdicts) != 2 {
		t.Errorf("the verdicts were all alike: %v", verdicts)
	}
}
