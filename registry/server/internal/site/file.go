package site

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/registry/server/internal/catalog"
	"github.com/skillpm/skillpm/registry/server/internal/markdown"
	"github.com/skillpm/skillpm/skill"
)

const (
	// maxShownBytes is the largest file that is shown, or compared.
	maxShownBytes = skill.MaxDocumentBytes
	// maxShownLines bounds one page. Each line is several elements.
	maxShownLines = 20_000
)

type filePage struct {
	subject
	File  catalog.File
	Lines []numberedLine
	// Omitted says why some or all of the lines are not shown.
	Omitted string
}

type numberedLine struct {
	Number int
	Text   string
}

func (s *Site) file(v *visit, about subject) error {
	i := slices.IndexFunc(about.Files, func(f catalog.File) bool { return f.Path == v.query.Get("path") })
	if i < 0 {
		return notFound("This version has no such file.")
	}
	files, err := s.Gate.OpenFiles(v.r.Context(), about.Listing.Repository, about.Archive)
	if err != nil {
		return err
	}
	defer files.Close()

	page := filePage{subject: about, File: about.Files[i]}
	text, omitted, err := readText(files.Tree, page.File)
	if err != nil {
		return err
	}
	page.Omitted = omitted
	for line := range strings.Lines(markdown.Reveal(text)) {
		if len(page.Lines) == maxShownLines {
			page.Omitted = "The rest is too long to show."
			break
		}
		page.Lines = append(page.Lines, numberedLine{len(page.Lines) + 1, strings.TrimSuffix(line, "\n")})
	}
	return s.render(v, http.StatusOK, "file", page.File.Path+" · "+about.Listing.Name(), page)
}

// readText returns a file's text, or why it is not shown. The zero File is empty.
func readText(tree *skill.Tree, file catalog.File) (text, omitted string, err error) {
	if file.Path == "" {
		return "", "", nil
	}
	if file.Size > maxShownBytes {
		return "", "This file is too large to show.", nil
	}
	content, err := tree.Open(file.Path)
	if err != nil {
		return "", "", err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	if err == nil && !skill.IsText(file.Path, data) {
		return "", "This file is not text.", nil
	}
	return string(data), "", err
}
