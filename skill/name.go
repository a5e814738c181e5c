package skill

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// ValidateName reports why name is not a name by the Agent Skills
// specification, which a published skill must have.
func ValidateName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty")
	case strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "":
		return fmt.Errorf("the name %q may hold only a-z, 0-9 and hyphens", name)
	case len(name) > 64:
		return fmt.Errorf("the name %q is longer than 64 characters", name)
	case name[0] == '-' || name[len(name)-1] == '-' || strings.Contains(name, "--"):
		return fmt.Errorf("the name %q has a hyphen at an end, or two in a row", name)
	}
	return nil
}

// ValidateFolderName reports why a skill cannot be installed under name. It
// is more lenient than ValidateName: Korean, capitals and spaces are fine.
func ValidateFolderName(name string) error {
	cause := checkElement(name)
	switch {
	case cause != "":
	case strings.ContainsAny(name[:1], ".- "):
		cause = "it starts with a dot, a hyphen or a space"
	case strings.ContainsFunc(name, isHidden):
		cause = "it holds an invisible character"
	case !norm.NFC.IsNormalString(name):
		cause = "it is not in Unicode's composed form (NFC)"
	case strings.EqualFold(name, "synced"):
		cause = "Claude Code keeps that folder for itself"
	default:
		return nil
	}
	return fmt.Errorf("%q cannot be a skill's folder: %s", name, cause)
}

// ValidatePath reports why a slash-separated path cannot be in a skill: it
// leaves the folder, or some system could not store it.
func ValidatePath(path string) error {
	if strings.Count(path, "/") > MaxDepth {
		return fmt.Errorf("%q is nested deeper than the limit of %d folders", path, MaxDepth)
	}
	for element := range strings.SplitSeq(path, "/") {
		if cause := checkElement(element); cause != "" {
			return fmt.Errorf("the path %q is not allowed: %s", path, cause)
		}
	}
	return nil
}

func checkElement(element string) (cause string) {
	switch {
	case element == "" || element == "." || element == "..":
		return "it does not name something inside the folder"
	case !utf8.ValidString(element):
		return "it is not UTF-8"
	case len(element) > 255:
		return "a name in it is longer than 255 bytes"
	case strings.ContainsFunc(element, unicode.IsControl):
		return "it holds a control character"
	case strings.ContainsAny(element, `<>:"/\|?*`):
		return `Windows forbids < > : " / \ | ? * in a name`
	case strings.HasSuffix(element, ".") || strings.HasSuffix(element, " "):
		return "Windows forbids a name that ends in a dot or a space"
	case isReserved(element):
		return "Windows reserves that name"
	}
	return ""
}

func isReserved(element string) bool {
	stem, _, _ := strings.Cut(element, ".")
	stem = strings.ToUpper(strings.TrimRight(stem, " "))
	if len(stem) > 3 && (stem[:3] == "COM" || stem[:3] == "LPT") {
		return utf8.RuneCountInString(stem) == 4 && strings.Contains("123456789¹²³", stem[3:])
	}
	// GIT~1 is the short name of .git on NTFS.
	return slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$", "GIT~1"}, stem)
}

// Fold returns the same key for any two names or paths that macOS or Windows
// would store as one file.
func Fold(name string) string {
	return strings.ToLower(strings.ToUpper(norm.NFC.String(name)))
}
