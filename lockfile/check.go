package lockfile

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/skill"
)

// Each check here returns what is wrong with a value, worded to follow it:
// `commit "main"` + ` is not a full commit hash`.

const (
	digits    = "0123456789"
	lowercase = "abcdefghijklmnopqrstuvwxyz"
	uppercase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

	maxValueBytes = 4096
)

// errSecret is kept apart because its value must not be printed.
var errSecret = errors.New("holds a password, which belongs in a credential helper")

// checkEach applies check to the values of key.
func checkEach(key string, check func(string) error, values ...string) error {
	for _, value := range values {
		switch err := check(value); {
		case errors.Is(err, errSecret):
			return fmt.Errorf("%s %w", key, err)
		case err != nil:
			return fmt.Errorf("%s %.100q %w", key, value, err)
		}
	}
	return nil
}

func expect(ok bool, complaint string) error {
	if ok {
		return nil
	}
	return errors.New(complaint)
}

func madeOf(value, alphabet string) bool {
	return value != "" && strings.Trim(value, alphabet) == ""
}

func isHex(value string, length int) bool {
	return len(value) == length && madeOf(value, digits+"abcdef")
}

// checkText is the least that is asked of any value: one line that no program
// could take for an option.
func checkText(value string) error {
	switch {
	case strings.TrimSpace(value) == "":
		return errors.New("is empty")
	case len(value) > maxValueBytes:
		return fmt.Errorf("is longer than the limit of %d bytes", maxValueBytes)
	case value[0] == '-':
		return errors.New(`starts with "-"`)
	case !utf8.ValidString(value), strings.ContainsFunc(value, isControl):
		return errors.New("holds a control character")
	}
	return nil
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// checkNames refuses two names that would be one folder on macOS or Windows.
func checkNames[V any](skills map[string]V) error {
	seen := make(map[string]string, len(skills))
	var clashes []string
	for name := range skills {
		folded := skill.Fold(name)
		if _, ok := seen[folded]; ok {
			clashes = append(clashes, name, seen[folded])
		}
		seen[folded] = name
	}
	if clashes != nil {
		return fmt.Errorf("some names differ only by case, and would share a folder on macOS and Windows: %s", strings.Join(sortedSet(clashes), ", "))
	}
	return nil
}

func checkVersion(value string) error {
	_, err := semver.StrictNewVersion(value)
	return expect(err == nil, "is not a version such as 1.2.0")
}

func checkDigest(value string) error {
	hex, ok := strings.CutPrefix(value, "sha256:")
	return expect(ok && isHex(hex, 64), `is not "sha256:" and 64 hex digits`)
}

func checkContentHash(value string) error {
	encoded, ok := strings.CutPrefix(value, "h1:")
	sum, err := base64.StdEncoding.Strict().DecodeString(encoded)
	return expect(ok && err == nil && len(encoded) == 44 && len(sum) == 32, `is not "h1:" and a SHA-256 sum in base64`)
}

// checkCommit takes the hashes of SHA-1 and of SHA-256 repositories.
func checkCommit(value string) error {
	return expect(isHex(value, 40) || isHex(value, 64), "is not a full commit hash")
}

func checkCapability(value string) error {
	known := skill.Capabilities()
	if !slices.Contains(known, skill.Capability(value)) {
		return fmt.Errorf("is not a capability; they are %s", known)
	}
	return nil
}

func checkTag(value string) error {
	ok := madeOf(value, lowercase+uppercase+digits+"_.-") && len(value) <= 128 && value[0] != '.' && value[0] != '-'
	return expect(ok, "is not an OCI tag")
}

func checkRepository(value string) error {
	if err := checkText(value); err != nil {
		return err
	}
	host, path, _ := strings.Cut(value, "/")
	ok := madeOf(host, lowercase+uppercase+digits+"._-:[]") && madeOf(path, lowercase+digits+"._-/") && fs.ValidPath(value)
	return expect(ok, "is not a repository such as ghcr.io/acme/skills/notes")
}

// checkPath takes a clean, slash-separated path that stays inside its source
// on every system.
func checkPath(value string) error {
	if err := checkText(value); err != nil {
		return err
	}
	if strings.Contains(value, `\`) {
		return errors.New(`must use "/" between folders`)
	}
	hasDrive := strings.IndexByte(value, ':') == 1
	return expect(fs.ValidPath(value) && !hasDrive, "is not a folder inside the source")
}

func checkWebURL(value string) error {
	return checkURL(value, "https", "http")
}

// checkGitURL keeps out git's remote helpers, such as "ext::COMMAND", and bare
// paths, which mean something else on each machine.
func checkGitURL(value string) error {
	userAndHost, path, _ := strings.Cut(value, ":")
	if strings.HasPrefix(path, "//") {
		return checkURL(value, "https", "http", "ssh", "git", "file")
	}
	if err := checkText(value); err != nil {
		return err
	}
	host := userAndHost[strings.LastIndexByte(userAndHost, '@')+1:]
	ok := len(host) > 1 && host[0] != '-' && !strings.ContainsAny(userAndHost, `/\ `) && path != "" && path[0] != ':' && path[0] != '-'
	return expect(ok, "is neither a URL nor USER@HOST:PATH")
}

func checkURL(value string, schemes ...string) error {
	if err := checkSource(value); err != nil {
		return err
	}
	address, err := url.Parse(value)
	if err != nil || !slices.Contains(schemes, address.Scheme) {
		return fmt.Errorf("is not a URL with one of the schemes %s", strings.Join(schemes, ", "))
	}
	if strings.HasPrefix(address.Host, "-") || strings.HasPrefix(address.User.Username(), "-") {
		return errors.New(`has a host or user that starts with "-"`)
	}
	return expect(address.Host != "" || address.Scheme == "file", "has no host")
}

// checkSource takes any spelling of a source that is fit to be committed.
func checkSource(value string) error {
	_, rest, _ := strings.Cut(value, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(authority, '@'); at >= 0 && strings.Contains(authority[:at], ":") {
		return errSecret
	}
	return checkText(value)
}
