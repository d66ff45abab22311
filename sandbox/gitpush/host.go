package gitpush

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
)

// CommandPrefix starts a request of version 2 of git's protocol, after its four digits of length.
// A Fetch must announce that version for such a request.
const CommandPrefix = "command="

// What the host is asked for the reviews of one push is bounded in requests, and in objects per request.
const maxCommands, maxObjectWants = 60, 2000

// command returns the lines of the host's answer, as far as it could be read.
func (v *reviewer) command(ctx context.Context, name string, arguments []string) (lines [][]byte) {
	if v.commands++; v.commands > maxCommands {
		return nil
	}
	request := []byte(packet(CommandPrefix + name + "\n"))
	if v.hashLength == sha256Length {
		request = append(request, packet("object-format=sha256\n")...)
	}
	request = append(request, "0001"...)
	for _, argument := range arguments {
		request = append(request, packet(argument+"\n")...)
	}
	response, err := v.fetch(ctx, append(request, flushPacket...))
	if err != nil {
		return nil
	}
	defer response.Close()
	// go-git's scanner does not know the packet that separates sections.
	for rest, _ := io.ReadAll(io.LimitReader(response, maxReadBytes)); len(rest) >= 4; {
		length, err := strconv.ParseUint(string(rest[:4]), 16, 16)
		end := max(int(length), 4)
		if err != nil || end > len(rest) {
			break
		}
		lines, rest = append(lines, rest[4:end]), rest[end:]
	}
	return lines
}

// listRefs returns the default branch with its tip, and whether ref exists. All are empty if the host does not tell.
func (v *reviewer) listRefs(ctx context.Context, ref string) (defaultRef, tip string, exists bool) {
	lines := v.command(ctx, "ls-refs", []string{"symrefs", "ref-prefix HEAD", "ref-prefix " + ref})
	if len(lines) == 0 || len(lines[len(lines)-1]) != 0 { // The answer broke off.
		return "", "", false
	}
	for _, line := range lines {
		switch words := strings.Fields(string(line)); {
		case len(words) > 2 && words[1] == "HEAD":
			defaultRef, tip = strings.TrimPrefix(words[2], "symref-target:"), words[0]
		case len(words) > 1 && words[1] == ref:
			exists = true
		}
	}
	return defaultRef, tip, exists
}

// load gets from the host those of the objects that are not at hand. It may fail to.
func (v *reviewer) load(ctx context.Context, hashes ...string) {
	var wants []string
	for _, hash := range slices.Compact(slices.Sorted(slices.Values(hashes))) {
		if _, found := v.files.byHash[hash]; !found && hash != "" && len(wants) < maxObjectWants {
			wants = append(wants, "want "+hash)
		}
	}
	if len(wants) == 0 {
		return
	}
	// A host that has no filters sends all that the objects hold, too.
	for _, filter := range [][]string{{"filter tree:0"}, nil} {
		lines := v.command(ctx, "fetch", slices.Concat(wants, filter, []string{"deepen 1", "ofs-delta", "no-progress", "done"}))
		var data []byte
		for _, line := range lines {
			if piece, found := bytes.CutPrefix(line, []byte(dataBand)); found {
				data = append(data, piece...)
			}
		}
		if len(data) > 0 {
			v.files.read(bytes.NewReader(data), false)
			return
		}
	}
}
