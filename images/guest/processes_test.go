//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestLeftRunningNamesEachCommandOnce(t *testing.T) {
	proc := fstest.MapFS{}
	for _, p := range []struct {
		pid, parent, session int
		line                 string
	}{
		{1, 0, 1, "disclaw-guest"},
		{5, 0, 5, "disclaw-guest|connect"},
		{7, 1, 7, "claude|--print"},
		{8, 7, 7, "node|mcp-server.js"},
		{20, 7, 20, "/bin/bash|-c|eval 'npm run dev'"},
		{21, 20, 20, "npm run dev --prefix a/b|||"},
		{22, 21, 20, "sh|-c|vite"},
		{23, 22, 20, "node|vite"},
		{31, 1, 30, "/usr/bin/make|-j2"},
		{32, 31, 30, "cc|a.c"},
		{33, 1, 30, "/bin/bash|-c|the watchdog"},
		{34, 1, 30, ""},
		{100, 1, 99, "bash|" + strings.Repeat("x", 2*maxLineBytes)},
	} {
		proc[fmt.Sprint(p.pid, "/stat")] = &fstest.MapFile{Data: fmt.Appendf(nil, "%d (a) b) S %d 5 %d 0", p.pid, p.parent, p.session)}
		proc[fmt.Sprint(p.pid, "/cmdline")] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(p.line, "|", "\x00"))}
	}
	assert.Equal(t, []string{"npm run dev --prefix a/b", "make -j2", "bash " + strings.Repeat("x", maxLineBytes-5) + "…"}, leftRunning(proc, 7))
}
