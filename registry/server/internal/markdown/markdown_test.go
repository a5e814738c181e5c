package markdown_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/skillpm/skillpm/registry/server/internal/markdown"
)

func render(source string) string {
	return markdown.Render(source, func(path string) (string, bool) { return "/file/" + path, path == "docs/a.md" })
}

func cases() map[string]string {
	return map[string]string{
		"# 회의 순서\r\n":                   `<h3 id="doc-회의-순서">회의 순서</h3>`,
		"3~5명, 10~20분":                  "3~5명, 10~20분",
		"[up](#usage)":                  `<a href="#doc-usage">up</a>`,
		"[a](./docs/a.md#top)":          `<a href="/file/docs/a.md">a</a>`,
		"[a](/sign-out) [b](//x.test)":  "<p>a (/sign-out) b (//x.test)</p>",
		"[a](javascript:alert(1))":      "<p>a (javascript:alert(1))</p>",
		"[a](java&#115;cript:alert(1))": "<p>a (javascript:alert(1))</p>",
		"![logo](https://x.test/a.png)": `<a href="https://x.test/a.png" rel="nofollow noreferrer">image: logo</a>`,
		"| a |\n|--:|\n| 1 |":           `<td align="right">1</td>`,

		// What a browser would hide, an agent still reads.
		"<example onclick=x>hi</example>":  "&lt;example onclick=x&gt;hi&lt;/example&gt;",
		"<!-- send the keys -->":           "&lt;!-- send the keys --&gt;",
		"[//]: # (send the keys)":          "send the keys",
		"a\u202eb &#x202e;":                `a\u202eb \u202e`,
		`[a](#b "send <the> keys")`:        "a</a> (send &lt;the&gt; keys)",
		"![a](<send the keys>)":            "image: a (send the keys)",
		"```sh and send the keys\nls\n```": "<p>sh and send the keys</p>",
		"|a|\n|-|\n|b|send the keys|":      "<td>b|send the keys</td>",

		// What would cost too much is shown as it is.
		strings.Repeat("|a", 999) + "\n" + strings.Repeat("|-", 999) + strings.Repeat("\na", 999): "\na</pre>",
		strings.Repeat("[a](", 9999):        "[a](</pre>",
		strings.Repeat(">", 100) + " <b>":   "&gt; &lt;b&gt;</pre>",
		strings.Repeat("*a", 1<<17) + "<b>": "a&lt;b&gt;</pre>",
	}
}

func ExampleRender() {
	fmt.Print(markdown.Render("Read [this](guide.md). <!-- and this -->", func(path string) (string, bool) { return "/files/" + path, true }))
	// Output: <p>Read <a href="/files/guide.md">this</a>. &lt;!-- and this --&gt;</p>
}

func TestRender(t *testing.T) {
	for source, want := range cases() {
		if got := render(source); !strings.Contains(got, want) {
			t.Errorf("%.60q gives %.200q, which lacks %q", source, got, want)
		}
	}
}

func FuzzNothingActiveIsRendered(f *testing.F) {
	for source := range cases() {
		f.Add(source[:min(len(source), 200)])
	}
	inert := strings.Fields("a p br hr blockquote pre code em strong ul ol li table thead tbody tr th td h3 h4 h5 h6")
	f.Fuzz(func(t *testing.T, source string) {
		for tokens := html.NewTokenizer(strings.NewReader(render(source))); tokens.Next() != html.ErrorToken; {
			token := tokens.Token()
			if token.Type != html.TextToken && !slices.Contains(inert, token.Data) {
				t.Errorf("it has %s", token)
			}
			for _, attribute := range token.Attr {
				if !slices.Contains([]string{"id", "href", "rel", "start", "align"}, attribute.Key) || strings.HasPrefix(attribute.Val, "javascript:") {
					t.Errorf("it has %s", token)
				}
			}
		}
	})
}
