package judge

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
)

// login is the part of the user's settings.json that lets Claude Code reach a model.
type login struct {
	helpers
	Env map[string]json.RawMessage `json:"env"`
}

// helpers are the user's own commands for getting credentials.
type helpers struct {
	APIKey    string `json:"apiKeyHelper,omitempty"`
	AWSLogin  string `json:"awsAuthRefresh,omitempty"`
	AWSExport string `json:"awsCredentialExport,omitempty"`
}

func readLogin(path string) (login, error) {
	var l login
	data, err := yamlfile.Read(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(data)) == 0 {
		return l, nil
	}
	if err == nil {
		data, err = hujson.Standardize(append(data, '\n'))
	}
	if err == nil {
		err = json.Unmarshal(data, &l)
	}
	if err != nil {
		return l, fault.New("%s may hold your login, and cannot be read: %w", path, err).Hint("correct it, or use --judge api")
	}
	return l, nil
}

// isolatedSettings returns settings under which the login works and nothing runs.
func (l login) isolatedSettings() []byte {
	data, _ := json.Marshal(struct {
		helpers
		Permissions     map[string][]string `json:"permissions"`
		DisableHooks    bool                `json:"disableAllHooks"`
		DisableCommands bool                `json:"disableSkillShellExecution"`
	}{
		// What must be asked for is denied, as nobody can be asked. The rule for
		// Read also stops "@/path" in a query from sending that file.
		l.helpers, map[string][]string{"ask": {"*"}, "deny": {"Read(//**)"}}, true, true,
	})
	return data
}

// environ returns the process's environment. The settings' variables go here and
// not in a file, as they often hold a key. Of two values for a name, the last wins.
func (l login) environ(inherited []string) []string {
	environ := slices.Clone(inherited)
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		value := string(l.Env[name]) // a number or a boolean stands as it is written
		_ = json.Unmarshal(l.Env[name], &value)
		environ = append(environ, name+"="+value)
	}
	environ = slices.DeleteFunc(environ, func(variable string) bool {
		// Claude Code sets this for its children, and will not start inside itself.
		return strings.HasPrefix(variable, "CLAUDECODE=")
	})
	return append(environ,
		"CLAUDE_CODE_DISABLE_CLAUDE_MDS=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		"CLAUDE_CODE_MAX_RETRIES=2", "DISABLE_AUTOUPDATER=1")
}

// identify finds where Claude Code will send its requests in that environment, and what steers them.
func identify(environ []string) (Identity, error) {
	values := map[string]string{}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	_, endpoint, err := parseEndpoint(values["ANTHROPIC_BASE_URL"])
	for _, provider := range []string{"BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "GATEWAY", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD"} {
		if value := strings.ToLower(values["CLAUDE_CODE_USE_"+provider]); value != "" && value != "0" && value != "false" {
			endpoint = strings.ToLower(provider)
		}
	}
	identity := Identity{Name: "claude", Endpoint: endpoint, Anthropic: endpoint == anthropicEndpoint}
	for _, name := range []string{
		"ANTHROPIC_DEFAULT_SONNET_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_HAIKU_MODEL",
		"CLAUDE_CODE_EFFORT_LEVEL", "MAX_THINKING_TOKENS", "SLASH_COMMAND_TOOL_CHAR_BUDGET",
	} {
		if values[name] != "" {
			identity.Settings = append(identity.Settings, name+"="+values[name])
		}
	}
	return identity, err
}
