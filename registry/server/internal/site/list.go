package site

import (
	"cmp"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/skillpm/skillpm/registry/server/internal/catalog"
)

const (
	pageSize = 24
	// maxSearchPages bounds the ranking. Nobody reads further; they add a word.
	maxSearchPages = 40
)

type listPage struct {
	Host      string
	Namespace string
	Query     string
	Total     int
	Cards     template.HTML

	Page, Pages    int
	Previous, Next string
}

// list shows the skills of a namespace, which is "" for the whole registry.
func (s *Site) list(v *visit, namespace string) error {
	page := listPage{Host: s.host(v), Namespace: namespace, Query: strings.TrimSpace(v.query.Get("q"))}
	page.Page, _ = strconv.Atoi(v.query.Get("page"))
	page.Page = max(page.Page, 1)

	var found []*catalog.Listing
	if page.Query == "" {
		found = s.Catalog.Recent(v.within(namespace))
		page.Total = len(found)
		if page.Total == 0 && namespace != "" {
			return notFound("There is no such skill here, or your token may not read it.")
		}
	} else {
		found, page.Total = s.Catalog.Search(page.Query, min(page.Page, maxSearchPages)*pageSize, v.within(namespace))
	}
	page.Pages = max(1, (page.Total+pageSize-1)/pageSize)
	if page.Query != "" {
		page.Pages = min(page.Pages, maxSearchPages)
	}
	page.Page = min(page.Page, page.Pages)
	var err error
	if page.Cards, err = s.views.cardsOf(found[min((page.Page-1)*pageSize, len(found)):min(page.Page*pageSize, len(found))]); err != nil {
		return err
	}

	link := func(number int) string {
		if number < 1 || number > page.Pages {
			return ""
		}
		query := url.Values{"page": {strconv.Itoa(number)}}
		if page.Query != "" {
			query.Set("q", page.Query)
		}
		return "?" + query.Encode()
	}
	page.Previous, page.Next = link(page.Page-1), link(page.Page+1)
	return s.render(v, http.StatusOK, "list", cmp.Or(page.Query, namespace, "Skills"), page)
}

// cardsOf renders each listing once, since the cards are most of the work of a
// list. A skill that changes gets a new listing, so no card goes stale.
func (views *views) cardsOf(listings []*catalog.Listing) (template.HTML, error) {
	var all strings.Builder
	for _, listing := range listings {
		card, known := views.cards.GetIfPresent(listing)
		if !known {
			var rendered strings.Builder
			if err := views.templates.ExecuteTemplate(&rendered, "card", listing); err != nil {
				return "", err
			}
			card = rendered.String()
			views.cards.Set(listing, card)
		}
		all.WriteString(card)
	}
	return template.HTML(all.String()), nil //nolint:gosec // a template escaped it
}
