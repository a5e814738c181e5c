package pkgmgr

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

// An author has two skills to publish, of which notes needs glossary.
type author struct {
	*Manager
	server  *testenv.Server
	options PublishOptions
}

func newAuthor(t *testing.T) *author {
	testenv.UseHome(t)
	a := &author{Manager: &Manager{Dir: t.TempDir(), Cache: &cache.Cache{Dir: t.TempDir()}}, server: testenv.ServeRegistry(t, testenv.Anonymous)}
	key, err := signing.GenerateKey()
	if err != nil {
		t.Fatal(err)
	}
	a.options = PublishOptions{To: a.server.Host + "/acme", Version: "1.0.0", Gate: SkipEvals("a test"), Credential: key}
	testenv.WriteFiles(t, a.Dir, map[string]string{
		"glossary/SKILL.md":  "---\nname: glossary\ndescription: Defines terms.\n---\nAs packed.\n",
		"notes/SKILL.md":     "---\nname: notes\ndescription: Takes notes.\n---\nAs packed.\n",
		"notes/skillpm.yaml": "dependencies: {glossary: ^1}\n",
	})
	return a
}

// refusingToSign signs for every skill but notes.
type refusingToSign struct{ signing.Credential }

func (c refusingToSign) Sign(ctx context.Context, subjects signing.Subjects, predicate signing.Predicate) ([]byte, error) {
	if predicate.(signing.Release).Name == "notes" {
		return nil, errors.New("the token has expired")
	}
	return c.Credential.Sign(ctx, subjects, predicate)
}

func TestPublishPushesNothingIfOneSkillFails(t *testing.T) {
	for want, spoil := range map[string]func(*PublishOptions){
		"signing notes: the token has expired": func(options *PublishOptions) { options.Credential = refusingToSign{options.Credential} },
		"notes: it does not trigger": func(options *PublishOptions) {
			options.Gate = func(_ context.Context, _ string, packed *skill.Package) (signing.Evals, error) {
				if packed.Name == "notes" {
					return signing.Evals{}, errors.New("it does not trigger")
				}
				return signing.Evals{}, nil
			}
		},
	} {
		a := newAuthor(t)
		spoil(&a.options)
		if _, err := a.Publish(t.Context(), []string{"."}, a.options); err == nil || err.Error() != want {
			t.Errorf("want %q, got %v", want, err)
		}
		for _, request := range a.server.TakeRequests() {
			if !strings.HasPrefix(request, "GET") {
				t.Errorf("%s, yet it sent %s", want, request)
			}
		}
	}
}

func TestPublishSendsTheSnapshotThatWasEvaluated(t *testing.T) {
	a := newAuthor(t)
	a.options.Gate = func(_ context.Context, dir string, _ *skill.Package) (signing.Evals, error) {
		return signing.Evals{}, os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte("edited during the evals"), 0o600)
	}
	if _, err := a.Publish(t.Context(), []string{"glossary"}, a.options); err != nil {
		t.Fatal(err)
	}
	reader, _ := a.publishingReader()
	described, err := reader.Describe(t.Context(), a.options.To+"/glossary", "1.0.0")
	if err != nil {
		t.Fatal(err)
	}
	if files, err := readRelease(t.Context(), reader, described); err != nil || !strings.Contains(files.Document.Body, "As packed") {
		t.Errorf("got %+v, %v", files, err)
	}
}

func TestPublishRequestCounts(t *testing.T) {
	a := newAuthor(t)
	for _, step := range []struct {
		version string
		want    int
	}{
		// Compare; four blobs at two each; the release and its referrer; read, write
		// and read back the list of referrers; compare again, and tag.
		{"1.0.0", 16},
		{"1.0.0", 1},
		{"1.1.0", 15}, // The referrer's empty config is mounted.
	} {
		a.options.Version = step.version
		if _, err := a.Publish(t.Context(), []string{"glossary"}, a.options); err != nil {
			t.Fatal(err)
		}
		if requests := a.server.TakeRequests(); len(requests) != step.want {
			t.Errorf("publishing %s took %d requests, not %d: %q", step.version, len(requests), step.want, requests)
		}
	}
}

func TestPublishDoesNotOverwriteAVersionThatAppearsMeanwhile(t *testing.T) {
	a := newAuthor(t)
	rival := a.options
	a.options.Gate = func(ctx context.Context, dir string, _ *skill.Package) (signing.Evals, error) {
		testenv.WriteFiles(t, dir, map[string]string{"more.md": "from the rival"})
		_, err := a.Publish(ctx, []string{dir}, rival)
		return signing.Evals{}, err
	}
	if _, err := a.Publish(t.Context(), []string{"glossary"}, a.options); fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), "in the meantime") {
		t.Errorf("got %v", err)
	}
}

func TestPublishTakesOnlyTheProjectsOwnSkills(t *testing.T) {
	a := newAuthor(t)
	other := "---\nname: theirs\ndescription: Not ours.\n---\n"
	testenv.WriteFiles(t, a.Dir, map[string]string{
		"skills-lock.json": `{"skills": {"theirs": {}}}`, ".claude/skills/theirs/SKILL.md": other,
		"testdata/theirs/SKILL.md": other, "notes/examples/theirs/SKILL.md": other,
		"glossary/skillpm.yaml": "dependencies: {notes: ^1}\n", // A cycle is no obstacle.
	})
	publication, err := a.Publish(t.Context(), []string{".", "notes"}, a.options)
	if err != nil || len(publication.Skills) != 2 {
		t.Errorf("got %+v, %v", publication, err)
	}
}

func TestProvenanceIsOfThePackedFiles(t *testing.T) {
	testenv.UseHome(t)
	for changed, dirty := range map[string]bool{
		"other/SKILL.md": false, "회의/left-out.txt": false,
		"회의/SKILL.md": true, "회의/new.md": true, "회의/build/out.js": true,
	} {
		root := t.TempDir()
		testenv.WriteFiles(t, root, map[string]string{"회의/SKILL.md": "", "other/SKILL.md": "", ".gitignore": "build/\n"})
		commit := testenv.Commit(t, root)
		testenv.WriteFiles(t, root, map[string]string{changed: "changed"})
		got := checkouts{}.provenance(t.Context(), filepath.Join(root, "회의"), []string{"SKILL.md", "new.md", "build/out.js"})
		if got != (Provenance{Commit: commit, Dirty: dirty}) {
			t.Errorf("after writing %s: %+v", changed, got)
		}
	}
}

func TestPublicURL(t *testing.T) {
	for remote, want := range map[string]string{
		"https://x-access-token:secret@git.test/acme/skills.git": "https://git.test/acme/skills.git",
		"https://secret@git.test/acme/skills?token=secret#x":     "https://git.test/acme/skills",
		"git@git.test:acme/skills.git":                           "ssh://git.test/acme/skills.git",
		"ssh://me@git.test:2222/skills":                          "ssh://git.test:2222/skills",
		"https://me:se%cret@git.test/skills":                     "",
		"helper::https://me:secret@git.test/skills":              "",
		"/home/me/skills":                                        "", `C:\skills`: "", "file:///skills": "", "": "",
	} {
		if got := publicURL(remote); got != want {
			t.Errorf("publicURL(%q) = %q, want %q", remote, got, want)
		}
	}
}
