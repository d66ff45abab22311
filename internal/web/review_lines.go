package web

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/disclaw/disclaw/internal/diff"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/internal/web/tokens"
)

const (
	linesPerPage, maxLineLength = 100, 2000
	// colourLeadIn is how many rows before a page are coloured with it, since it may start within a comment or a string.
	colourLeadIn  = 50
	colourTimeout = time.Second
)

func (s *Server) listReviewLines(r request, source reviewSource) (page api.Page[api.ReviewLine], err error) {
	version := r.URL.Query().Get("version")
	number, badFile := wholeNumber("`file`", r.URL.Query().Get("file"), math.MaxInt32)
	pageNumber, badPage := numberInQuery(r, "page", 1, math.MaxInt32/linesPerPage)
	if err := cmp.Or(badFile, badPage); err != nil {
		return page, err
	} else if version == "" {
		return page, apiError(http.StatusBadRequest, "Give the `version` of the review that lists the file.")
	}
	loaded, err := s.reviews.get(r.Context(), source, version)
	switch {
	case err != nil:
		return page, err
	case loaded.Version != version:
		return page, errReviewChanged
	case int(number) > len(loaded.Files):
		return page, apiError(http.StatusNotFound, "There is no such file: the review has %d.", len(loaded.Files))
	}
	file, first, row := loaded.Files[number-1], int(pageNumber-1)*linesPerPage, 0
	var lines []diff.Line
	for line := range file.Lines() {
		if page.More = row == first+linesPerPage; page.More {
			break
		}
		if row++; row > first-colourLeadIn {
			lines = append(lines, line)
		}
	}
	page.Items = s.colour(r.Context(), file.Path, lines)[min(len(lines), first, colourLeadIn):]
	return page, nil
}

// colour reads each side as a text of its own, as it stands in its file.
func (s *Server) colour(ctx context.Context, name string, lines []diff.Line) []api.ReviewLine {
	ctx, cancel := context.WithTimeout(ctx, colourTimeout)
	defer cancel()
	rows, texts := make([]api.ReviewLine, len(lines)), make([]string, len(lines))
	for i, line := range lines {
		whole := strings.ToValidUTF8(s.core.Secrets().Mask(line.Text), "\ufffd")
		texts[i] = firstCharacters(whole, maxLineLength)
		rows[i] = api.ReviewLine{Kind: line.Kind, Old: line.Old, New: line.New, Tokens: tokens.Line{}, Ending: line.Ending, Cut: utf8.RuneCountInString(whole[len(texts[i]):])}
	}
	for start, end := 0, 0; start < len(lines); start = end + 1 {
		for end = start; end < len(lines) && lines[end].Kind != diff.Hunk; {
			end++
		}
		for _, other := range []string{diff.Added, diff.Removed} {
			var at []int
			var side []string
			for i := start; i < end; i++ {
				if lines[i].Kind != other {
					at, side = append(at, i), append(side, texts[i])
				}
			}
			if len(side) == 0 {
				continue
			}
			for i, line := range tokens.File(ctx, name, strings.Join(side, "\n")) {
				rows[at[i]].Tokens = append(tokens.Line{}, line...)
			}
		}
	}
	return rows
}
