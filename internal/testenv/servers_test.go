package testenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
)

func TestRegistryAdmitsOnlyItsAccount(t *testing.T) {
	for _, kind := range []Auth{Basic, Bearer} {
		registry := ServeRegistry(t, kind)
		for password, admitted := range map[string]bool{Password: true, "wrong": false} {
			repository, err := remote.NewRepository(registry.Host + "/acme/notes")
			check(t, err)
			repository.PlainHTTP = true
			repository.Client = &auth.Client{Credential: auth.StaticCredential(registry.Host, auth.Credential{Username: Username, Password: password})}
			if _, err := oras.PushBytes(t.Context(), repository, "text/plain", []byte("hello")); (err == nil) != admitted {
				t.Errorf("%s with the password %q: %v", kind, password, err)
			}
		}
	}
}

func TestGitServerFiltersOnlyWhenAsked(t *testing.T) {
	served := t.TempDir()
	WriteFiles(t, served, map[string]string{"skills/SKILL.md": "text"})
	Commit(t, filepath.Join(served, "skills"))
	for _, filter := range []bool{true, false} {
		clone := t.TempDir()
		Git(t, clone, "clone", "--bare", "--filter=blob:none", ServeGit(t, served, filter).URL+"/skills.git", ".")
		objects := Git(t, clone, "rev-list", "--objects", "--missing=print", "main")
		if strings.Contains(objects, "?") != filter {
			t.Errorf("with filter %v the clone has:\n%s", filter, objects)
		}
	}
}

func TestOnlyASnapshotSeesARewrite(t *testing.T) {
	dir := t.TempDir()
	WriteFiles(t, dir, map[string]string{"a/b": "text"})
	contents, snapshot := Contents(t, dir), Snapshot(t, dir)
	info, err := os.Stat(filepath.Join(dir, "a/b"))
	check(t, err)
	check(t, os.Chtimes(filepath.Join(dir, "a/b"), info.ModTime(), info.ModTime().AddDate(0, 0, 1)))
	if len(contents) != 1 || !cmp.Equal(contents, Contents(t, dir)) || cmp.Equal(snapshot, Snapshot(t, dir)) {
		t.Errorf("contents %v, snapshot %v", Contents(t, dir), Snapshot(t, dir))
	}
}
