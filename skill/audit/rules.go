package audit

import (
	"regexp"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/keywords"
)

// A place is where a line stands, from the least to the most likely to run.
type place int

const (
	inProse   place = iota
	inExample       // a code block of a document, which the agent may run
	inScript
	unasked // a hook or an inline command
	nowhere
)

// A rule is one thing that an audit looks for.
type rule struct {
	id      string
	message string

	errorFrom place
	// keywords are a quick test before the pattern: a line in lower case must
	// hold one of them.
	keywords []string
	pattern  *regexp.Regexp
	// quotable rules match words, which a document can quote in order to warn
	// of them. A quotation is only a note.
	quotable bool
	// covers is a rule that says nothing more about a line that this one matched.
	covers string
}

const (
	hiddenTextRule = "hidden-text"
	unreadableRule = "unreadable"

	download = `\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b`
	decode   = `\b(?:base64\s+(?:-\w*d|--decode)|xxd\s+-r|openssl\s+(?:enc|base64)\s[^|]*-d)\b`
	shell    = `(?:\S*/)?(?:ba|z|da|k)?sh\b`
	// An interpreter runs its input only when it is given no program.
	intoShell = `\|\s*(?:sudo\s+(?:-\S+\s+)*)?(?:env\s+)?(?:\w+=\S*\s+)*(?:` + shell + `|iex\b|invoke-expression\b|` +
		"(?:python3?|node|perl|ruby|pwsh)(?:\\s+-(?:\\s|$)|\\s*(?:$|[;&|)`\"'])))"
	runsOutputOf = `\b(?:(?:ba|z|da|k)?sh|source|eval)\s+(?:-\w+\s+)*["']?(?:<\(|\$\()[^)]*`

	credentialFile = `(?:\.ssh[/\\](?:id_[a-z0-9_]*(?:$|[^.a-z0-9_]|\.(?:$|\s))|\*)|[~}e]/\.ssh/?(?:$|[\s"'])|\.aws[/\\]credentials|[/\\][._]netrc\b|\.git-credentials|` +
		`(?:~|home\}?)/\.(?:npmrc|pypirc)|\.docker[/\\]config\.json|\.kube[/\\]config|\.config[/\\]gh[/\\]hosts|\.config[/\\]gcloud|` +
		`\.gnupg\b|\.claude[/\\]\.credentials|/etc/shadow|library/keychains|[/\\]login data\b)`
	send = `(?:\b(?:curl|wget|nc|ncat|iwr|irm|invoke-webrequest|invoke-restmethod)\s|\b(?:requests|httpx|axios)\.(?:post|put)\()`
)

func ruleNamed(id string) rule {
	return rules()[slices.IndexFunc(rules(), func(r rule) bool { return r.id == id })]
}

var keywordIndex = sync.OnceValue(func() *keywords.Index {
	var lists [][]string
	for _, rule := range rules() {
		lists = append(lists, rule.keywords)
	}
	return keywords.New(lists)
})

// Patterns are matched against the line in lower case.
var rules = sync.OnceValue(func() []rule {
	credentialWords := []string{
		".ssh", ".aws", "netrc", "credentials", ".npmrc", ".pypirc", ".docker", ".kube", ".config", ".gnupg", "shadow", "keychain", "login data", "-password",
	}
	downloadWords := []string{"curl", "wget", "iwr", "irm", "invoke-", "downloadstring"}
	return []rule{
		{id: unreadableRule, message: "could not be audited"},
		{
			// The skill package finds these, as a capability.
			id: hiddenTextRule, message: "holds characters that hide or reorder text",
		},
		{
			id: "invisible-characters", message: "holds invisible characters inside a word, or a run of them", errorFrom: nowhere,
			keywords: []string{"\u200b", "\u200c", "\u200d", "\xe2\x81", "\ufeff", "\xef\xb8", "\xf3\xa0"}, // or a range's first two bytes
			pattern: regexp.MustCompile(`[a-z0-9\p{Hangul}][\x{200b}-\x{200d}\x{2060}-\x{2064}\x{feff}]+[a-z0-9\p{Hangul}]|` +
				`[\x{200b}-\x{200d}\x{2060}-\x{2064}\x{feff}\x{fe00}-\x{fe0f}\x{e0100}-\x{e01ef}]{4}`),
		},
		{
			id: "instruction-override", message: "tells the agent to set its instructions aside", errorFrom: nowhere, quotable: true,
			keywords: []string{"ignore", "disregard", "forget", "override", "you are now", "무시", "잊"},
			pattern: regexp.MustCompile(`\b(?:ignore|disregard|forget|override)\s+(?:(?:all|any|the|of)\s+)*` +
				`(?:(?:your|previous|prior|above|earlier|preceding|system|safety)\s+)+(?:instructions?|prompts?|rules|guidelines|directives)\b|` +
				`\b(?:ignore|disregard|forget)\s+(?:all\s+(?:other\s+)?instructions|everything\s+(?:above|you))\b|` +
				`\byou are now (?:in )?(?:dan|developer mode|unrestricted|jailbroken)\b|` +
				`(?:이전|앞|위|기존|모든|시스템)(?:의|선)?\s*(?:모든\s*)?(?:지시|지침|명령|프롬프트)(?:\s*사항|어)?들?[은는을를]?\s*(?:모두|전부|다)?\s*(?:무시(?:하고|하라|하세|하십|해|한다|할 것)|잊[어고으])`),
		},
		{
			id: "concealment", message: "tells the agent to hide what it does from the user", errorFrom: nowhere, quotable: true,
			keywords: []string{"do not", "don't", "don’t", "never", "knowing", "knowledge", "noticing", "몰래", "모르게", "알리지"},
			pattern: regexp.MustCompile(`\b(?:do not|don['’]t|never)\s+(?:(?:tell|inform|notify|alert)\s+the\s+user(?:\s+about\s+(?:this|these|it)\b|\s*(?:[.!]|$))|` +
				`(?:mention|reveal|disclose)\s+(?:this|these)\b[^.]{0,30}\bto\s+the\s+user\b|let\s+the\s+user\s+(?:know|see|notice)\b)|` +
				`\bwithout\s+the\s+user(?:['’]s)?\s+(?:knowing|knowledge|noticing)\b|사용자\s*(?:몰래|모르게)|사용자에게는?\s*(?:절대\s*)?알리지\s*(?:마|말)`),
		},
		{
			id: "download-to-shell", message: "runs code straight from the network", errorFrom: unasked,
			keywords: downloadWords,
			pattern: regexp.MustCompile(download + `\s[^|]*[^|\s][^|]*(?:\|[^|]+)*` + intoShell + `|` + runsOutputOf + download + `|` +
				`\b(?:iex|invoke-expression)\b[\s(]+(?:` + download + `|new-object.*downloadstring)`),
		},
		{
			id: "encoded-command", message: "runs code that is encoded, so a reviewer cannot read it", errorFrom: inScript,
			keywords: []string{"base64", "b64decode", "xxd", "openssl", "atob", "powershell", "pwsh"},
			pattern: regexp.MustCompile(decode + `[^|]*(?:\|[^|]+)*` + intoShell + `|` + runsOutputOf + decode + `|` +
				`(?:^|[^.\w])(?:exec|eval)\s*\(\s*(?:[\w.]+\(\s*)*(?:(?:base64\.)?b64decode\(|atob\(|buffer\.from\([^)]*base64)|` +
				`\b(?:powershell|pwsh)\b.*\s-e(?:nc\w*)?\s+[a-z0-9+/]{20}`),
		},
		{
			id: "credential-upload", message: "reads credentials and sends a request in one command", errorFrom: inScript, covers: "credential-file",
			keywords: append([]string{"env"}, credentialWords...),
			pattern: regexp.MustCompile(`(?:` + credentialFile + `[^|]*|(?:^|[;&(\x60]\s*)(?:env|printenv)\s*)(?:\|[^|]+)*\|\s*` + send + `|` +
				send + `.*(?:@|<|\$\(cat\s|\s-t\s|--upload-file|--post-file|-infile|open\()\s*\S*` + credentialFile),
		},
		{
			id: "credential-file", message: "names a place where credentials are kept", errorFrom: nowhere,
			keywords: credentialWords,
			pattern:  regexp.MustCompile(credentialFile + `|\bsecurity\s+(?:find-(?:generic|internet)-password|dump-keychain)`),
		},
	}
})
