package pkgmgr

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/buildinfo"
	"github.com/skillpm/skillpm/internal/ospath"
)

// Provenance says where a package's files came from.
type Provenance struct {
	Repository string `json:"repository,omitempty"`
	Commit     string `json:"commit,omitempty"`
	Dirty      bool   `json:"dirty"` // the files differ from Commit
}

// A checkout is what git says of one working tree.
type checkout struct {
	root, repository, commit string

	// Paths are relative to root, with slashes. A folder's ends in one.
	changed, untracked []string
	statusUnknown      bool
}

// checkouts remembers each working tree, so that git runs three times however
// many skills a repository holds.
type checkouts map[string]*checkout

// provenance describes the skill in dir, of which files were packed. Outside
// git it is empty.
func (known checkouts) provenance(ctx context.Context, dir string, files []string) Provenance {
	dir, err := ospath.Real(dir)
	if err != nil {
		return Provenance{}
	}
	root := dir
	for {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			break
		}
		if filepath.Dir(root) == root {
			return Provenance{}
		}
		root = filepath.Dir(root)
	}
	if known[root] == nil {
		known[root] = readCheckout(ctx, root)
	}
	tree := known[root]
	if tree.commit == "" {
		return Provenance{}
	}
	return Provenance{Repository: tree.repository, Commit: tree.commit, Dirty: tree.differs(dir, files)}
}

// gitOutput runs a git command that only reads, in the user's working tree at dir.
// A folder that a clone has dressed up as a bare repository is not believed.
func gitOutput(ctx context.Context, dir string, args ...string) ([]byte, error) {
	args = append([]string{"--no-optional-locks", "-c", "safe.bareRepository=explicit", "-c", "core.fsmonitor=", "-C", dir}, args...)
	return exec.CommandContext(ctx, "git", args...).Output()
}

// askGit is gitOutput as text, without the last line's end.
func askGit(ctx context.Context, dir string, args ...string) (string, error) {
	output, err := gitOutput(ctx, dir, args...)
	return strings.TrimRight(string(output), "\r\n"), err
}

func readCheckout(ctx context.Context, root string) *checkout {
	git := func(args ...string) (string, error) { return askGit(ctx, root, args...) }
	commit, err := git("rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil {
		return &checkout{}
	}
	remote, _ := git("config", "--get", "remote.origin.url") // There may be none.
	status, err := git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
	tree := &checkout{root: root, repository: publicURL(remote), commit: commit, statusUnknown: err != nil}
	for entry := range strings.SplitSeq(status, "\x00") {
		switch {
		case len(entry) < len("XY p"):
		case entry[0] == '?' || entry[0] == '!':
			tree.untracked = append(tree.untracked, norm.NFC.String(entry[3:]))
		default:
			tree.changed = append(tree.changed, norm.NFC.String(entry[3:]))
		}
	}
	return tree
}

// differs reports whether the skill in dir is other than the commit has it. A
// file that git does not track counts only if it was packed.
func (c *checkout) differs(dir string, files []string) bool {
	prefix := norm.NFC.String(filepath.ToSlash(strings.TrimPrefix(dir, c.root))) + "/"
	prefix = strings.TrimPrefix(prefix, "/")
	inSkill := func(path string) bool { return strings.HasPrefix(path, prefix) }
	packed := func(path string) bool {
		return slices.ContainsFunc(files, func(file string) bool {
			return prefix+file == path || strings.HasSuffix(path, "/") && strings.HasPrefix(prefix+file, path)
		})
	}
	return c.statusUnknown || slices.ContainsFunc(c.changed, inSkill) || slices.ContainsFunc(c.untracked, packed)
}

// publicURL returns a git remote without its user, password and query, any of
// which can be a token. A path on this machine tells others nothing, and gives "".
func publicURL(remote string) string {
	if host, path, found := strings.Cut(remote, ":"); found && !strings.HasPrefix(path, "//") {
		if len(host) == 1 || strings.ContainsAny(host, `/\`) || strings.HasPrefix(path, ":") {
			return "" // A drive letter, a path with a colon, or a remote helper.
		}
		remote = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	address, err := url.Parse(remote)
	if err != nil || address.Host == "" || address.Scheme == "file" {
		return ""
	}
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// builder names this program and, under GitHub Actions or GitLab CI, the run.
func builder() string {
	program := "skillpm " + buildinfo.Version()
	run := os.Getenv("CI_JOB_URL")
	if id := os.Getenv("GITHUB_RUN_ID"); id != "" {
		run = os.Getenv("GITHUB_SERVER_URL") + "/" + os.Getenv("GITHUB_REPOSITORY") + "/actions/runs/" + id
	}
	if run == "" {
		return program
	}
	return program + " in " + run
}
