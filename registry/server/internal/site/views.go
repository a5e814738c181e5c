package site

import (
	"bytes"
	"embed"
	"hash/fnv"
	"html/template"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/maypok86/otter/v2"

	"github.com/skillpm/skillpm/registry/server/internal/catalog"
	"github.com/skillpm/skillpm/registry/server/internal/markdown"
)

//go:embed templates static
var embedded embed.FS

const (
	staticPath = "/static/"
	// tints is how many colours base.css has for a skill's initial.
	tints = 8
	// cardBytes bounds the rendered cards that are kept: over ten thousand.
	cardBytes = 12 << 20
)

// views is the parsed templates.
type views struct {
	templates *template.Template
	// revision changes with any static file, so browsers may keep each for good.
	revision string
	buffers  sync.Pool
	cards    *otter.Cache[*catalog.Listing, string]
}

func newViews() *views {
	revision := fnv.New64a()
	names, _ := fs.Glob(embedded, "static/*") // embedded files cannot fail to be read
	for _, name := range names {
		data, _ := embedded.ReadFile(name)
		revision.Write(data)
	}
	functions := template.FuncMap{
		"bytes": func(n int64) string { return humanize.IBytes(uint64(n)) },
		"count": func(n int, noun string) string {
			return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
		},
		"date":       func(t time.Time) string { return t.UTC().Format("2 Jan 2006") },
		"initial":    func(name string) string { return strings.ToUpper(name[:1]) },
		"lang":       language,
		"meaning":    meaning,
		"reveal":     markdown.Reveal,
		"splitAfter": strings.SplitAfter,
		"tint":       tint,
	}
	return &views{
		templates: template.Must(template.New("").Funcs(functions).ParseFS(embedded, "templates/*.html")),
		revision:  strconv.FormatUint(revision.Sum64(), 36),
		cards: otter.Must(&otter.Options[*catalog.Listing, string]{
			MaximumWeight: cardBytes,
			Weigher:       func(_ *catalog.Listing, card string) uint32 { return uint32(len(card)) },
		}),
		buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }},
	}
}

// frame is what surrounds every page.
type frame struct {
	Title    string
	Host     string
	Revision string
	// Viewer is the name of the token that is signed in.
	Viewer string
	// Searchable puts a search box in the header.
	Searchable bool
}

// render sends a whole page, or nothing if a template fails.
func (s *Site) render(v *visit, status int, name, title string, content any) error {
	page := s.views.buffers.Get().(*bytes.Buffer)
	defer s.views.buffers.Put(page)
	page.Reset()
	around := frame{Title: title, Host: s.host(v), Revision: s.views.revision, Viewer: v.grant.Name, Searchable: v.admitted && name != "list"}
	for _, part := range []struct {
		name string
		data any
	}{{"top", around}, {name, content}, {"bottom", around}} {
		if err := s.views.templates.ExecuteTemplate(page, part.name, part.data); err != nil {
			return err
		}
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.Header().Set("Content-Length", strconv.Itoa(page.Len()))
	v.w.WriteHeader(status)
	_, _ = page.WriteTo(v.w) // it fails only if the visitor has gone
	return nil
}

func (views *views) serveStatic(v *visit, name string) error {
	data, err := embedded.ReadFile("static/" + name)
	if err != nil {
		return notFound("There is no such file.")
	}
	if v.query.Get("v") == views.revision {
		v.w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeContent(v.w, v.r, name, time.Time{}, bytes.NewReader(data))
	return nil
}

func tint(name string) uint32 {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return hash.Sum32() >> 8 % tints
}

// language guesses a text's language from its script, so that a browser picks
// the right forms of shared characters and a screen reader the right voice.
func language(text string) string {
	guess := "en"
	for _, r := range text {
		switch {
		case r < 0x1100: // no script below Hangul's first block is asked about
		case unicode.Is(unicode.Hangul, r):
			return "ko"
		case unicode.In(r, unicode.Hiragana, unicode.Katakana):
			return "ja"
		case unicode.Is(unicode.Han, r):
			guess = "zh"
		}
	}
	return guess
}
