//go:build linux

package main

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/images/wire"
)

// maxLineBytes keeps the answer within a control message, however its lines are escaped.
const maxLineBytes = 2048

type process struct {
	parent, session int
	arguments       []string
}

// leftRunning returns the command lines of the processes outside the command's session, which also
// holds the command's own helpers. A process stands for its children, unless it is only a shell
// that was given a line to run.
func leftRunning(proc fs.FS, commandPID int) (lines []string) {
	entries, _ := fs.ReadDir(proc, ".")
	processes := map[int]process{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != 1 {
			processes[pid] = readProcess(proc, entry.Name())
		}
	}
	// A process without a parent came from an exec, as a pod's connector does.
	isNamed := func(p process) bool {
		return len(p.arguments) > 0 && p.parent != 0 && p.session != commandPID && !p.isShellLine()
	}
	for _, pid := range slices.Sorted(maps.Keys(processes)) {
		p := processes[pid]
		isTop := isNamed(p)
		// The count ends a loop of parents, which reused ids can make.
		for above, steps := p, 0; isTop && above.parent > 1 && steps < len(processes); steps++ {
			above = processes[above.parent]
			isTop = !isNamed(above)
		}
		if isTop && len(lines) < wire.MaxLeftRunning {
			lines = append(lines, strings.Join(append([]string{path.Base(p.arguments[0])}, p.arguments[1:]...), " "))
		}
	}
	return lines
}

func (p process) isShellLine() bool {
	return slices.Contains([]string{"sh", "bash"}, path.Base(p.arguments[0])) && len(p.arguments) > 1 && p.arguments[1] == "-c"
}

// readProcess gives no arguments to a process that has ended.
func readProcess(proc fs.FS, pid string) (p process) {
	stat, _ := fs.ReadFile(proc, pid+"/stat")
	afterName := string(stat[strings.LastIndexByte(string(stat), ')')+1:])
	var state string
	var group int
	if _, err := fmt.Sscan(afterName, &state, &p.parent, &group, &p.session); err != nil {
		return process{}
	}
	file, err := proc.Open(pid + "/cmdline")
	if err != nil {
		return process{}
	}
	defer file.Close()
	line, _ := io.ReadAll(io.LimitReader(file, maxLineBytes))
	if len(line) == maxLineBytes {
		line = append(line, "…"...) // by which the host knows that a secret may be cut in two
	}
	p.arguments = strings.FieldsFunc(string(line), func(r rune) bool { return r == 0 })
	// A process that sets its title, as npm does, has all of it in the first argument.
	if len(p.arguments) == 1 {
		p.arguments = strings.Fields(p.arguments[0])
	}
	return p
}
