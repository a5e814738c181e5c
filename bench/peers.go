package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/testenv"
)

// An installer is a tool's command for each job, or "" if it has none. SOURCE
// stands for the folder or the repository, and SKILL for one of its skills.
type installer struct {
	name                            string
	folder, git, one, restore, list string
	committed                       []string          // what a clone of its project has
	settings                        map[string]string // what a new project needs first
}

func (b *bench) installers() []installer {
	all := []installer{
		{name: b.skillpm, folder: "install SOURCE --all", git: "install SOURCE --all", one: "install SOURCE --skill SKILL", restore: "install", list: "list",
			committed: []string{"skills.yaml", "skills.lock"}},
		{name: "skills", folder: "add SOURCE -s * -a claude-code -y", git: "add SOURCE -s * -a claude-code -y",
			one: "add SOURCE -s SKILL -a claude-code -y", restore: "experimental_install", list: "list", committed: []string{"skills-lock.json"}},
		{name: "dotagents", git: "add git:SOURCE --all", one: "add git:SOURCE --name SKILL", restore: "install", list: "list",
			committed: []string{"agents.toml", "agents.lock"}, settings: map[string]string{"agents.toml": "version = 1\nagents = [\"claude\"]\n"}},
		{name: "openskills", folder: "install SOURCE -y", git: "install SOURCE -y", list: "list"},
		{name: "gh", folder: "skill install SOURCE --from-local --all --agent claude-code", list: "skill list"},
	}
	return slices.DeleteFunc(all, func(tool installer) bool { return !has(tool.name) })
}

func has(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func (tool installer) command(words, source string) []string {
	command := []string{tool.name}
	for word := range strings.FieldsSeq(words) {
		command = append(command, strings.ReplaceAll(word, "SOURCE", source))
	}
	return command
}

func (b *bench) newUserOf(tool installer) user {
	u := b.newUser()
	testenv.WriteFiles(b, u.project, tool.settings)
	return u
}

func comparisonHeader() {
	header("Job", "skillpm (ms)", "MiB", "Peers (ms)", "Against the fastest", "Floor (ms)", "Against it, after start-up")
}

// compare prints one job. The first contender is skillpm.
func (b *bench) compare(job string, contenders []contender, floor *contender) measurement {
	peers := len(contenders) - 1
	if floor != nil {
		contenders = append(contenders, *floor)
	}
	results := b.race(contenders...)
	ours := results[0]
	cells := []string{job, ours.String(), ours.mebibytes(), "", "", "", ""}
	var times []string
	fastest := patience
	for i := 1; i <= peers; i++ {
		times, fastest = append(times, contenders[i].name+" "+results[i].String()), min(fastest, results[i].time)
		cells[3], cells[4] = strings.Join(times, ", "), fmt.Sprintf("%.1fx", fastest.Seconds()/ours.time.Seconds())
	}
	if floor != nil {
		least := results[len(results)-1]
		cells[5], cells[6] = floor.name+" "+least.String(), fmt.Sprintf("%.2f", (ours.time-b.startUp).Seconds()/least.time.Seconds())
	}
	row(cells...)
	return ours
}

func (b *bench) compareStartUp() {
	u := b.newUser()
	var contenders []contender
	for _, tool := range b.installers() {
		contenders = append(contenders, contender{name: tool.name, prepare: u.stay, command: []string{tool.name, "--version"}})
	}
	comparisonHeader()
	b.startUp = b.compare("Start-up (`--version`)", contenders, nil).time
}

func (u user) stay() user { return u }

func (b *bench) compareInstallers(skills set) {
	cp := &contender{name: "`cp -r`", prepare: b.newUser, command: []string{"cp", "-r", skills.dir + "/skills", "skills"}}
	clone := &contender{name: "`git clone`", prepare: b.newUser, command: []string{"git", "clone", "--quiet", "--depth", "1", skills.url, "clone"}}
	// Restoring and listing start from a project that has the skills.
	projects := map[string]user{}
	project := func(tool installer) user {
		if _, ok := projects[tool.name]; !ok {
			projects[tool.name] = b.newUserOf(tool)
			if tool.git != "" {
				projects[tool.name].run(tool.command(tool.git, skills.url)...)
			} else {
				projects[tool.name].run(tool.command(tool.folder, skills.dir)...)
			}
		}
		return projects[tool.name]
	}
	restore := func(tool installer) string { return tool.restore }
	comparisonHeader()
	for _, job := range []struct {
		name, source string
		words        func(installer) string
		prepare      func(installer) user
		floor        *contender
	}{
		{"Install from a folder", skills.dir, func(tool installer) string { return tool.folder }, b.newUserOf, cp},
		{"Install from git", skills.url, func(tool installer) string { return tool.git }, b.newUserOf, clone},
		{"Install one skill from git", skills.url, func(tool installer) string { return tool.one }, b.newUserOf, clone},
		{"Cold restore from git", "", restore, func(tool installer) user { return project(tool).stranger(tool.committed) }, clone},
		{"Warm restore", "", restore, func(tool installer) user { return project(tool).inNewProject(tool.committed...) }, cp},
		{"Restore with nothing to do", "", restore, project, nil},
		{"List", "", func(tool installer) string { return tool.list }, project, nil},
	} {
		var contenders []contender
		for _, tool := range b.installers() {
			if words := job.words(tool); words != "" {
				prepare := func() user { return job.prepare(tool) }
				installs := len(skills.names)
				if strings.Contains(words, "SKILL") {
					words, installs = strings.ReplaceAll(words, "SKILL", skills.names[0]), 1
				}
				contenders = append(contenders, contender{tool.name, prepare, tool.command(words, job.source), installs})
			}
		}
		if b.only.MatchString(job.name) {
			b.compare(job.name, contenders, job.floor)
		}
	}
}

// stranger returns a clone of the project, for someone with an empty cache.
func (u user) stranger(committed []string) user {
	clone := u.inNewProject(committed...)
	clone.home = u.newUser().home
	return clone
}
