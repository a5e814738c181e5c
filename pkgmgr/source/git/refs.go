package git

import (
	"context"
	"slices"
	"strings"
)

// Ref is a branch, a tag or HEAD, and the commit that it leads to.
type Ref struct {
	Name   string // in full, such as refs/heads/main
	Commit string
}

// ListRefs asks a server for its refs.
func ListRefs(ctx context.Context, address string) ([]Ref, error) {
	out, err := run(ctx, "", address, nil, "ls-remote", "--", address, "HEAD", "refs/heads/*", "refs/tags/*")
	var refs []Ref
	for line := range strings.Lines(out) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		// An annotated tag is followed by the commit that it points to.
		if strings.HasSuffix(name, "^{}") && len(refs) > 0 {
			refs[len(refs)-1].Commit = id
		} else {
			refs = append(refs, Ref{name, id})
		}
	}
	return refs, err
}

// FindRef returns the ref that git would take a short name to mean.
func FindRef(refs []Ref, name string) (Ref, bool) {
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/"} {
		if i := slices.IndexFunc(refs, func(ref Ref) bool { return ref.Name == prefix+name }); i >= 0 {
			return refs[i], true
		}
	}
	return Ref{}, false
}

// IsCommitID reports whether text could be a commit's ID, whole or shortened.
func IsCommitID(text string) bool {
	return len(text) >= 7 && len(text) <= 64 && strings.Trim(text, "0123456789abcdef") == ""
}
