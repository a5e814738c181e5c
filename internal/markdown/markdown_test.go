package markdown

import "testing"

func TestFenceAfter(t *testing.T) {
	for _, test := range []struct{ open, line, want string }{
		{"", "text\n", ""},
		{"", "  ````sh\r\n", "````"},
		{"", "~~~ `a`", "~~~"},
		{"", "```a``` and more", ""},
		{"```", "text", "```"},
		{"```", "```sh", "```"},
		{"```", "~~~", "```"},
		{"````", "```", "````"},
		{"```", "````\r\n", ""},
	} {
		if got := FenceAfter(test.open, test.line); got != test.want {
			t.Errorf("%q after %q: got %q, want %q", test.line, test.open, got, test.want)
		}
	}
}
