package doctor_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/ospath"
	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/pkgmgr/doctor"
)

type files = map[string]string

// setUp writes files into a new project, or its user's home if they start with
// ~/. MEMORY/ is the project's memory folder.
func setUp(t *testing.T, all files) doctor.Places {
	t.Helper()
	dir, err := ospath.Real(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	places := doctor.Places{Project: filepath.Join(dir, "내 project"), Home: filepath.Join(dir, "home"), Personal: filepath.Join(dir, "home", ".claude")}
	memory := "~/.claude/projects/" + regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(places.Project, "-") + "/memory/"
	testenv.WriteFiles(t, places.Project, files{".git/HEAD": ""})
	for path, content := range all {
		if inHome, ok := strings.CutPrefix(strings.Replace(path, "MEMORY/", memory, 1), "~/"); ok {
			testenv.WriteFiles(t, places.Home, files{inHome: content})
		} else {
			testenv.WriteFiles(t, places.Project, files{path: content})
		}
	}
	return places
}

func findings(t *testing.T, places doctor.Places) []string {
	t.Helper()
	var list []string
	for _, finding := range doctor.Examine(places).Findings {
		if finding.Cause == "" || finding.Remedy == "" {
			t.Errorf("%+v lacks a cause or a remedy", finding)
		}
		file := regexp.MustCompile(`~/.claude/projects/.*/memory`).ReplaceAllString(finding.File, "MEMORY")
		list = append(list, strings.TrimSuffix(fmt.Sprintf("%s %s %s:%d", finding.Severity, finding.Rule, file, finding.Line), ":0"))
	}
	return list
}

func described(description string) string {
	return "---\ndescription: " + description + "\n---\nBody\n"
}

func hook(event string, commands ...string) string {
	var groups []string
	for _, command := range commands {
		groups = append(groups, fmt.Sprintf("\n"+`{"hooks": [{"type": "command", "command": %q}]}`, command))
	}
	return fmt.Sprintf(`{"hooks": {%q: [%s]}}`, event, strings.Join(groups, ","))
}

func ExampleExamine() {
	project, _ := os.MkdirTemp("", "project")
	defer os.RemoveAll(project)
	project, _ = ospath.Real(project)
	_ = os.MkdirAll(filepath.Join(project, ".claude", "command"), 0o777)

	for _, finding := range doctor.Examine(doctor.Places{Project: project, Personal: filepath.Join(project, "none")}).Findings {
		fmt.Printf("%s\n%s\n", finding, finding.Remedy)
	}
	// Output:
	// .claude/command: Claude Code does not read this; it looks for commands
	// move what it holds to .claude/commands
}

func TestFindings(t *testing.T) {
	const agent = "---\nname: critic\ndescription: Reviews.\ntools: Read\n---\n"
	tests := map[string]struct {
		files files
		want  []string
	}{
		"what works raises no alarm": {files{
			".claude/skills/회의록/SKILL.md":        "\ufeff---\nname: Other\ndescription: Use when: asked\ntags: [a]\n---\n",
			".claude/skills/same/SKILL.md":       described("One."),
			"~/.claude/skills/same/SKILL.md":     described("One."),
			"~/.claude/skills/mine/SKILL.md":     described("Two.") + "See /Users/kim/notes/.",
			"~/.claude/skills/synced/a/SKILL.md": described("Three."),
			".claude/skills/kit/skillpm.yaml":    "name: kit",
			".claude/skills/README.md":           "Ours.",
			".claude/commands/git/push.md":       "Push it.",
			".claude/agents/critic.md":           agent,
			".claude/agents/README.md":           "Ours.",
			"~/.claude/agents/critic.md":         agent + "Mine.",
			"skills/same/SKILL.md":               described("One."),
			"index.md":                           "---\ntitle: Home\ndescription: Our site\n---\n",
			"CLAUDE.md":                          "Use the `회의록` skill, the `simplify` skill and `GET /users`. Skills are in .claude/skills/NAME/.",
			".claude/settings.json":              hook("Stop", "jq . | tee /no/log", "[ -f ./x.sh ] && ./x.sh", "$TOOLS/x.sh", `python3 -c "import a.b"`, "bun run lint"),
			"~/.claude/settings.json":            hook("BrandNewEvent", `"$CLAUDE_PROJECT_DIR"/optional.sh`),
			"MEMORY/MEMORY.md":                   "- [A](my%20note.md)\n- b.md: bare\n- [Site](https://x.io/a.md)",
			"MEMORY/my note.md":                  "",
			"MEMORY/b.md":                        "",
		}, nil},
		"places that do not load": {files{
			".claude/skills/a/b/SKILL.md":    described("A."),
			".claude/skills/c/skill.md":      described("C."),
			".claude/skills/d.md":            described("D."),
			".claude/skills/e.skill":         "",
			".claude/skills/f/SKILL.md":      described("F.") + strings.Repeat("x", 1_000_000),
			".claude/skills/g.bak/SKILL.md":  described("G."),
			".claude/skills/synced/SKILL.md": described("S."),
			".claude/commands/h.md.txt":      "H.",
			".claude/i/SKILL.md":             described("I."),
			"~/.claude/command/j.md":         "J.",
			".agents/skills/k/SKILL.md":      described("K."),
			"deploy.md":                      "Deploy $ARGUMENTS",
			"agents/critic.md":               agent,
			"skills/l/SKILL.md":              described("L."),
			"skills/m/SKILL.md":              described("M."),
		}, []string{
			"error wrong-file-name .claude/commands/h.md.txt", "error near-miss .claude/i/SKILL.md", "error too-deep .claude/skills/a/b",
			"error wrong-file-name .claude/skills/c/skill.md", "error not-a-folder .claude/skills/d.md", "error not-a-folder .claude/skills/e.skill",
			"error too-large .claude/skills/f/SKILL.md", "error reserved-folder .claude/skills/synced", "error near-miss ~/.claude/command",
			"warning misplaced .agents/skills/k/SKILL.md", "warning backup-loaded .claude/skills/g.bak", "warning misplaced agents/critic.md",
			"warning misplaced deploy.md", "warning misplaced skills",
		}},
		"frontmatter and home paths": {files{
			".claude/skills/a/SKILL.md": described(`"Quoted" then more`),
			".claude/skills/b/SKILL.md": described("Fixes issue #12\ndisable_model_invocation: true"),
			".claude/skills/b/run.sh":   "\ncat /Users/kim/notes.txt",
			".claude/commands/c.md":     "\n" + described("C."),
			".claude/agents/d.md":       described("D."),
		}, []string{
			"error incomplete-subagent .claude/agents/d.md:1", "error misplaced-fence .claude/commands/c.md:2", "error invalid-yaml .claude/skills/a/SKILL.md:2",
			"warning comment-in-value .claude/skills/b/SKILL.md:2", "warning unknown-key .claude/skills/b/SKILL.md:3", "warning home-path .claude/skills/b/run.sh:2",
		}},
		"clashes": {files{
			".claude/skills/a/SKILL.md":   described("Ours."),
			"~/.claude/skills/a/SKILL.md": described("Mine."),
			".claude/skills/b/SKILL.md":   described("Writes the minutes of a meeting from its transcript."),
			".claude/skills/c/SKILL.md":   described("Writes minutes of a meeting from its transcript"),
			".claude/skills/d/SKILL.md":   described("Writes the agenda of a meeting from its invitation."),
			"~/.claude/commands/b.md":     "B.",
		}, []string{
			"warning hidden .claude/skills/a/SKILL.md", "warning similar-description .claude/skills/b/SKILL.md:2", "warning hidden ~/.claude/commands/b.md",
		}},
		"settings": {files{
			".claude/settings.json":       hook("Stop", `"$CLAUDE_PROJECT_DIR/.claude/a b"/x.sh`, "echo; X=1 python3 -u tools/y.py --fast", "${CLAUDE_PLUGIN_ROOT}/z", "sh ~/here.sh"),
			"~/here.sh":                   "",
			".claude/settings.local.json": "{\n\"permissions\": {\"allow\": \"Bash\"}}",
			"~/.claude/settings.json":     `{"disableAllHooks": true, "hooks": {"preToolUse": [{"command": "x"}]}}`,
		}, []string{
			"error missing-script .claude/settings.json:2", "error missing-script .claude/settings.json:3", "error invalid-hook .claude/settings.json:4",
			"error invalid-settings .claude/settings.local.json:2", "error invalid-hook ~/.claude/settings.json:1",
			"warning hooks-disabled ~/.claude/settings.json", "warning unknown-event ~/.claude/settings.json:1",
		}},
		"instructions and memory": {files{
			"CLAUDE.md":           "`번역` 스킬을 쓰세요.\nSee .claude/skills/gone/SKILL.md\n" + strings.Repeat("x\r\n", 199),
			"~/.claude/CLAUDE.md": "<!-- skillpm:map:begin -->\n- `/old`: Use the `x` skill\n<!-- skillpm:map:end -->\n",
			"MEMORY/MEMORY.md":    "- [Data](data.md)\n- [Gone](gone.md)\n",
			"MEMORY/data.md":      "",
			"MEMORY/a.md":         "",
		}, []string{
			"warning missing-skill CLAUDE.md:1", "warning missing-skill CLAUDE.md:2", "warning long-claude-md CLAUDE.md:201",
			"warning missing-skill ~/.claude/CLAUDE.md:2", "warning missing-note MEMORY/MEMORY.md:2", "warning unindexed-note MEMORY/a.md",
		}},
	}
	for name, test := range tests {
		if got := findings(t, setUp(t, test.files)); !slices.Equal(got, test.want) {
			t.Errorf("%s: got\n%s\nwant\n%s", name, strings.Join(got, "\n"), strings.Join(test.want, "\n"))
		}
	}
}

func TestLinksAndModes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and the executable bit")
	}
	places := setUp(t, files{
		".agents/skills/a/SKILL.md": described("A."), ".claude/skills/README.md": "", ".claude/commands/b.md": "B.",
		".claude/settings.json": hook("Stop", "./run.sh"), "run.sh": "", "~/diary.md": "Mine.",
	})
	for link, target := range map[string]string{"skills/a": "../../.agents/skills/a", "skills/gone": "nowhere", "commands/loop": ".", "commands/out": places.Home} {
		if err := os.Symlink(target, filepath.Join(places.Project, ".claude", link)); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{"error missing-script .claude/settings.json:2", "error broken-link .claude/skills/gone", "warning outside-link .claude/commands/out"}
	if got, items := findings(t, places), doctor.Examine(places).Items; !slices.Equal(got, want) || len(items) != 2 {
		t.Errorf("got %q and %d items", got, len(items))
	}
}

func TestTheBudgetCountsHangulDoubleAndFollowsSettings(t *testing.T) {
	all := files{
		".claude/skills/a/SKILL.md":      described(strings.Repeat("x", 600)),
		".claude/skills/b/SKILL.md":      described(strings.Repeat("가", 600)),
		".claude/skills/manual/SKILL.md": described("By hand.\ndisable-model-invocation: true"),
	}
	if got := fmt.Sprint(doctor.Examine(setUp(t, all)).Listing); got != "{8012 6200 [{200k 8000 [b]} {1M 30000 []}] [{b 1206} {a 606}]}" {
		t.Errorf("got %s", got)
	}
	all[".claude/settings.json"] = `{"skillListingBudgetFraction": 0.02}`
	if got := findings(t, setUp(t, all)); got != nil {
		t.Errorf("got %q", got)
	}
}
