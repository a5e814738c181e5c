package site

import (
	"cmp"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/registry/server/internal/catalog"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/claudeai"
)

const (
	discoveryPath   = "/.well-known/agent-skills/index.json"
	discoverySchema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
	flatArchiveName = "archive.zip"
)

type discoveryEntry struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Type        string `json:"type"`
	URL         string `json:"url"`
	Digest      string `json:"digest"`
}

// discoveryIndex lists the current version of each skill at or under a name,
// for installers that do not speak OCI.
func (s *Site) discoveryIndex(v *visit, name string) error {
	listings := s.Catalog.Recent(v.within(name))
	if len(listings) == 0 && name != "" {
		return notFound("There is no such skill here, or your token may not read it.")
	}
	// The index has one entry a name. It goes to the first publisher, even while
	// their skill is yanked, so that a later one cannot take over its installs.
	slices.SortFunc(listings, func(a, b *catalog.Listing) int {
		return cmp.Or(strings.Compare(a.Name(), b.Name()), a.Created().Compare(b.Created()), strings.Compare(a.Repository, b.Repository))
	})
	entries := []discoveryEntry{}
	for _, listing := range slices.CompactFunc(listings, func(a, b *catalog.Listing) bool { return a.Name() == b.Name() }) {
		// These installers check no signature, so they are offered only what skillpm would take.
		if current := listing.Current(); current.Yank == nil && current.Problem == "" && current.FlatDigest != "" {
			entries = append(entries, discoveryEntry{
				Name:        listing.Name(),
				Description: listing.Description,
				Type:        "archive",
				URL:         skillsPath + listing.Repository + "/-/" + flatArchiveName + "?version=" + url.QueryEscape(current.Number),
				Digest:      string(current.FlatDigest),
			})
		}
	}
	v.w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(v.w).Encode(struct { // it fails only if the visitor has gone
		Schema string           `json:"$schema"`
		Skills []discoveryEntry `json:"skills"`
	}{discoverySchema, entries})
	return nil
}

func (s *Site) flatArchive(v *visit, about subject) error {
	files, err := s.Gate.OpenFiles(v.r.Context(), about.Listing.Repository, about.Archive)
	if err != nil {
		return err
	}
	defer files.Close()
	s.sendZip(v, about.Listing.Name()+"-"+about.Version.Number, func(w io.Writer) error { return skill.WriteFlatArchive(w, files.Tree) })
	return nil
}

func (s *Site) claudeZip(v *visit, about subject) error {
	if about.Upload == nil {
		return &problem{http.StatusUnprocessableEntity, "claude.ai would refuse this skill: " + about.NoUpload}
	}
	files, err := s.Gate.OpenFiles(v.r.Context(), about.Listing.Repository, about.Archive)
	if err != nil {
		return err
	}
	defer files.Close()
	inspected, err := skill.Inspect(files.Tree)
	if err != nil {
		return err
	}
	upload, err := claudeai.Convert(inspected, inspected.Name)
	if err != nil {
		return err
	}
	s.sendZip(v, upload.Name, upload.WriteZip)
	return nil
}

func (s *Site) sendZip(v *visit, name string, write func(io.Writer) error) {
	v.w.Header().Set("Content-Type", "application/zip")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + ".zip"}))
	if err := write(v.w); err != nil {
		s.Log.Warn("a download was cut short", "path", v.r.URL.Path, "error", err)
		panic(http.ErrAbortHandler) // or half a zip would pass for a whole one
	}
}
