package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
)

const (
	// FileName is the organisation's and the user's policy, each in its folder.
	FileName = "policy.yaml"
	// ProjectFileName is the policy at a project's root.
	ProjectFileName = "skills.policy.yaml"
)

// organisationFile replaces the system's path in a binary that is built with
// -ldflags -X. The environment has no say, or any user could step around their
// organisation.
var organisationFile string

// SetOrganisationFileForTest moves the organisation's policy. Call it from
// TestMain; until then a test binary has no such policy, whatever the machine.
func SetOrganisationFileForTest(path string) {
	if !testing.Testing() {
		panic("policy: SetOrganisationFileForTest outside a test")
	}
	organisationFile = path
}

func organisationPath() (string, error) {
	if organisationFile != "" || testing.Testing() {
		return organisationFile, nil
	}
	dir, err := systemConfigDir()
	return filepath.Join(dir, "skillpm", FileName), err
}

// Locations says where to look for policies, beside the organisation's.
type Locations struct {
	ConfigDir  string   // the user's configuration folder, or ""
	ProjectDir string   // the project's root, or "" outside a project
	Files      []string // further files, which must exist
}

// Load reads every layer that exists. One that cannot be read is a refusal.
func Load(where Locations) (*Policy, error) {
	organisation, err := organisationPath()
	if err != nil {
		return nil, unreadable(err)
	}
	var files []string
	if present(organisation) {
		files = append(files, organisation)
	}
	if user := filepath.Join(where.ConfigDir, FileName); where.ConfigDir != "" && present(user) {
		files = append(files, user)
	}
	policy, err := LoadFiles(append(files, where.Files...)...)
	if err != nil {
		return nil, err
	}
	if where.ProjectDir != "" && present(filepath.Join(where.ProjectDir, ProjectFileName)) {
		project, err := loadProject(where.ProjectDir)
		if err != nil {
			return nil, unreadable(err)
		}
		policy.layers = append(policy.layers, project)
	}
	return policy, nil
}

// LoadFiles reads just the files named, as a server does.
func LoadFiles(files ...string) (*Policy, error) {
	policy := new(Policy)
	for _, file := range files {
		data, err := readNamed(file)
		if err != nil {
			return nil, unreadable(err)
		}
		parsed, err := parseLayer(file, data, keysBeside(file))
		if err != nil {
			return nil, unreadable(err)
		}
		policy.layers = append(policy.layers, parsed)
	}
	return policy, nil
}

// readNamed reads a file whose path someone typed or wrote.
func readNamed(path string) ([]byte, error) {
	data, err := yamlfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New("%s does not exist", path).Hint("check the path")
	}
	return data, err
}

// present is false only if there is surely nothing at path. A broken link or
// a closed folder counts as a file, so that reading it fails.
func present(path string) bool {
	_, err := os.Lstat(path)
	return path != "" && !errors.Is(err, fs.ErrNotExist)
}

func unreadable(err error) error {
	refusal := fault.Refuse("the policy cannot be read: %w", err)
	if fault.HintOf(err) != "" {
		return refusal
	}
	return refusal.Hint("correct the file; until then it allows nothing")
}

// loadProject reads a project's policy. Neither the file nor the keys that it
// names may lead out of the project, by path or by link.
func loadProject(dir string) (layer, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return layer{}, err
	}
	defer root.Close()
	read := func(path string) ([]byte, error) {
		switch info, err := root.Stat(path); {
		case err != nil:
			return nil, fmt.Errorf("%s is not a file inside the project: %w", path, errors.Unwrap(err))
		case !info.Mode().IsRegular() || info.Size() > yamlfile.MaxBytes:
			return nil, fmt.Errorf("%s is not a regular file within the limit of %d MiB", path, yamlfile.MaxBytes>>20)
		}
		return root.ReadFile(path)
	}

	data, err := read(ProjectFileName)
	if err != nil {
		return layer{}, err
	}
	parsed, err := parseLayer(filepath.Join(dir, ProjectFileName), data, read)
	parsed.fromProject = true
	return parsed, err
}
