package web

import (
	"bytes"
	"image"
	"math"
	"net/http"
	"strings"

	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/internal/web/tokens"
)

const (
	// A page of a file ends at either of the first two.
	maxPageLines, maxPageBytes, maxLineBytes = 2000, 256 << 10, 10_000
	// maxPicturePixels keeps a small file from taking gigabytes in a browser.
	maxPicturePixels = 50_000_000
)

func (s *Server) showFile(r request) (view api.File, err error) {
	from, err := numberInQuery(r, "from", 1, math.MaxInt32)
	if err != nil {
		return view, err
	}
	file, err := s.fileInQuery(r)
	if err != nil {
		return view, err
	}
	view = api.File{Kind: "binary", Size: len(file.Data), Lines: []tokens.Line{}}
	// Package files has registered the formats: GIF, JPEG, PNG and WebP. An SVG is text.
	if header, _, err := image.DecodeConfig(bytes.NewReader(file.Data)); err == nil && int64(header.Width)*int64(header.Height) <= maxPicturePixels {
		view.Kind = "picture"
	} else if text, isText := textOf(file.Data); isText {
		var page []string
		view.Kind = "text"
		if page, view.LineCount, view.Cut = pageOfLines(text, int(from)); len(page) > 0 {
			view.Lines = tokens.File(r.Context(), file.Name, strings.Join(page, "\n"))
		}
	}
	return view, nil
}

func textOf(data []byte) (text string, isText bool) {
	text, err := textfile.ToUTF8(data)
	if err != nil { // such as Latin-1, most of which can still be read
		text = string(data)
	}
	return text, !strings.Contains(text, "\x00") && http.DetectContentType(data) != "application/pdf"
}

// pageOfLines returns the lines from a number on, without their ends, and how many the whole text has.
func pageOfLines(text string, from int) (page []string, count int, cut bool) {
	size := 0
	for line := range strings.Lines(text) {
		if count++; count < from || len(page) == maxPageLines || size >= maxPageBytes {
			continue
		}
		if line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); len(line) > maxLineBytes {
			line, cut = strings.ToValidUTF8(line[:maxLineBytes], "")+"…", true
		}
		page, size = append(page, strings.ToValidUTF8(line, "\uFFFD")), size+len(line)
	}
	return page, count, cut
}
