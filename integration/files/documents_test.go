//go:build integration

package files_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// The model reads the last file that the prompt names, as the prompt advises.
func TestAnAgentWithoutAShellReadsDocuments(t *testing.T) {
	savedAs, advice := regexp.MustCompile(`saved_as="([^"]+)"`), regexp.MustCompile(`It has (\d+) lines.* about (\d+) lines`)
	f := start(t, func(_ context.Context, r simmodel.Request) simmodel.Reply {
		var prompt string
		for _, m := range r.Messages {
			if savedAs.MatchString(m.Content.Text()) {
				prompt = m.Content.Text()
			}
		}
		paths := savedAs.FindAllStringSubmatch(prompt, -1)
		if r.Step() > 0 || len(paths) == 0 {
			return simmodel.Say("Done.")
		}
		read := struct {
			Path   string `json:"file_path"`
			Offset int    `json:"offset,omitempty"`
			Limit  int    `json:"limit,omitempty"`
		}{Path: paths[len(paths)-1][1]}
		if match := advice.FindStringSubmatch(prompt); match != nil {
			lines, _ := strconv.Atoi(match[1])
			read.Limit, _ = strconv.Atoi(match[2])
			read.Offset = lines - read.Limit + 1
		}
		return simmodel.Call("Read", read)
	})
	workbook, err := os.ReadFile("testdata/orders.xlsx")
	require.NoError(t, err)
	var large strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&large, "%d,2027-01-05,19.99\n", i)
	}
	for want, file := range map[string]simdiscord.File{
		"2 | A: Crème | B: 2027-01-05 | C: 6 (=2*3)": {Name: "orders.xlsx", Data: workbook},
		"19999,2027-01-05,19.99":                     {Name: "large.csv", Data: []byte(large.String())},
		strings.Repeat("7,", 3000) + "8]":            {Name: "line.json", Data: []byte("[" + strings.Repeat("7,", 199_000) + "8]")},
		"é;ü":                                        {Name: "wide.csv", Data: []byte("\xff\xfe\xe9\x00;\x00\xfc\x00")},
	} {
		require.NotContains(t, f.Ask(agent, "read it", simdiscord.WithFiles(file)), "Left out")
		require.Contains(t, fmt.Sprint(lastRequest(f).Results()), want, file.Name)
	}
	require.Contains(t, f.Ask(agent, "read it", simdiscord.WithFiles(simdiscord.File{Name: "ansi.csv", Data: []byte("cr\xe8me")})),
		"Left out: the content of `ansi.csv`, because it is not UTF-8, as when it is saved as ANSI (Windows-1252). Save it as UTF-8")
}
