package secrets

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/skill"
)

// Made up, and in two pieces so that scanners of this repository pass it.
const token = "ghp_" + "x7Kq2mV9pLw4Zr8TnB3cYd6HsJ1fGu5EaN0i"

func ExampleScan() {
	findings, _ := Scan("run.sh", strings.NewReader("#!/bin/sh\nexport TOKEN="+token+"\n"))
	fmt.Println(findings)
	// Output: [run.sh:2 (github-pat)]
}

func TestScan(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a\r\n" + token + "\r\n")
	key := "-----BEGIN PRIVATE" + " KEY-----\n" + strings.Repeat("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n", 40) + "-----END PRIVATE KEY-----\n"
	tests := []struct{ name, path, content, want string }{
		{"a variable", "SKILL.md", "token=name\napi_key: ${API_KEY}\n", "[]"},
		{"a Dockerfile", "Dockerfile", "FROM alpine\nARG TOKEN\nRUN --mount=type=secret,id=npm_token_a8Xk29Lq npm ci\n", "[]"},
		{"a token that is cut off", "SKILL.md", `"token": "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9..."`, "[]"},
		{"a run of letters and digits", "SKILL.md", "API_KEY=sk_live_" + "789xyz", "[]"},
		{"a placeholder", "SKILL.md", "ghp_" + strings.Repeat("x", 36), "[]"},
		{"a stand-in", "SKILL.md", `curl https://x.io -H "Authorization: Bearer YOUR_API_KEY"`, "[]"},
		{"a marked line, and only that", "a.py", token + " # " + Marker + "\n" + token + "\n" + token + " # gitleaks:allow", "[a.py:2 (github-pat)]"},
		{"a guess from the name", "a.py", `password = "` + token[4:] + `"`, "[a.py:1 (generic-api-key)]"},
		{"a guess with a common word in it", "a.py", `password = "Android` + token[4:] + `"`, "[]"},
		{"a Vault token", "a.md", "Tokens. s." + token[4:28] + "\n", "[a.md:1 (vault-service-token)]"},
		{"UTF-16", "a.ps1", utf16, "[a.ps1:2 (github-pat)]"},
		{"a key store", "me.p12", "\x30\x82", "[me.p12:1 (pkcs12-file)]"},
		{"a path that gitleaks passes over", "node_modules/me.p12", token, "[]"},
		{"a key across two windows", "k", strings.Repeat("\n", window-100) + key + strings.Repeat("\n", window), fmt.Sprintf("[k:%d (private-key)]", window-99)},
		{"one long line", "k", strings.Repeat(" ", window-10) + token + strings.Repeat(" ", window), "[k:1 (github-pat)]"},
	}
	for _, test := range tests {
		findings, err := Scan(test.path, strings.NewReader(test.content))
		if got := fmt.Sprint(findings); err != nil || got != test.want {
			t.Errorf("%s: got %s, %v; want %s", test.name, got, err, test.want)
		}
	}
}

// A newer gitleaks could bring rules that this engine would apply wrongly.
func TestEveryRuleCompilesAndUsesOnlyWhatIsApplied(t *testing.T) {
	set, err := loadRules()
	if err != nil || len(set.rules) < 200 || len(set.allowed) == 0 {
		t.Fatalf("got %v, %v", set, err)
	}
	for _, lazy := range set.rules {
		rule, err := lazy.compile()
		if err != nil || len(rule.RequiredRules) > 0 || rule.SkipReport {
			t.Errorf("%s: %v", rule.RuleID, err)
		}
		if rule.Regex != nil && strings.LastIndex(rule.Regex.String(), anyName) > len(anyName+"(?i:") {
			t.Errorf("%s: the quick test would take something out of the middle of its pattern", rule.RuleID)
		}
	}
}

func TestCheckNamesThePlaceButNotTheSecret(t *testing.T) {
	tree := new(skill.Tree).With("SKILL.md", []byte("token=name"))
	if err := Check(tree); err != nil {
		t.Fatal(err)
	}
	err := Check(tree.With("run.sh", []byte(token)))
	if fault.KindOf(err) != fault.Refused || err.Error() != "there seems to be a secret in run.sh:1 (github-pat)" {
		t.Errorf("got %v", err)
	}
}
