package gitpush

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
)

const (
	// maxReadBytes is how much of a push is held in memory. Git puts commits first in a pack, so
	// this holds tens of thousands, however large the files behind them are.
	maxReadBytes    = 16 << 20
	maxCommandBytes = 1 << 20
	maxRefs         = 1000
	maxOptions      = 20

	flushPacket   = "0000"
	packSignature = "PACK"
)

// ErrMalformed is returned for what is no request of git's.
var ErrMalformed = errors.New("the push could not be read as git's list of refs")

// refCommand matches the old object, the new one and the ref, whose name a person can be shown.
// Compiled, it takes 400 KB.
var refCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64}) ([0-9a-f]{40}|[0-9a-f]{64}) (refs/[^\pC\pZ:\x{FFFD}]{1,500})$`)
})

// A Request is what a client sends to git-receive-pack.
type Request struct {
	// Updates have no Effect until Examine is called.
	Updates []Update
	// Options are those of `git push -o`.
	Options []string
	// Body yields the whole request from its first byte, as it was read.
	Body io.Reader

	capabilities []string
	shallow      []string // commits whose parents the client says it lacks
	hashLength   int      // in hex digits, which tell SHA-1 from SHA-256
	packStart    []byte
}

// Read reads a request's commands and the start of its pack. Its errors are fit to show.
func Read(body io.Reader) (*Request, error) {
	start, err := io.ReadAll(io.LimitReader(body, maxReadBytes))
	if err != nil {
		return nil, ErrMalformed
	}
	r := &Request{Body: io.MultiReader(bytes.NewReader(start), body)}
	head := bytes.NewReader(start[:min(len(start), maxCommandBytes)])
	rest := func() []byte { return start[int(head.Size())-head.Len():] }
	if err := readSection(head, r.addCommand); err != nil {
		return nil, err
	}
	// Whatever stands before the pack counts as options, even if the client did not announce any.
	if len(rest()) > 0 && !bytes.HasPrefix(rest(), []byte(packSignature)) {
		if err := readSection(head, r.addOption); err != nil {
			return nil, err
		}
	}
	r.packStart = rest()
	return r, nil
}

func (r *Request) addCommand(line string) error {
	command, capabilities, _ := strings.Cut(line, "\x00")
	r.capabilities = append(r.capabilities, strings.Fields(capabilities)...)
	if hash, found := strings.CutPrefix(command, "shallow "); found {
		r.shallow = append(r.shallow, strings.ToLower(hash))
		return nil
	}
	match := refCommand().FindStringSubmatch(command)
	switch {
	case command == "push-cert":
		return errors.New("signed pushes are not supported; push with --no-signed")
	case match == nil, len(match[1]) != len(match[2]), r.hashLength != 0 && r.hashLength != len(match[1]):
		return ErrMalformed
	case len(r.Updates) == maxRefs:
		return fmt.Errorf("a push may change at most %d refs", maxRefs)
	}
	r.hashLength = len(match[1])
	r.Updates = append(r.Updates, Update{Ref: match[3], Old: emptyIfZero(match[1]), New: emptyIfZero(match[2])})
	return nil
}

func (r *Request) addOption(line string) error {
	if len(r.Options) == maxOptions {
		return fmt.Errorf("a push may have at most %d options", maxOptions)
	}
	r.Options = append(r.Options, line)
	return nil
}

func emptyIfZero(hash string) string {
	if strings.Trim(hash, "0") == "" {
		return ""
	}
	return hash
}

// readSection calls add with each pkt-line up to the flush packet, without its final newline.
func readSection(r io.Reader, add func(line string) error) error {
	for {
		line, err := readPacket(r)
		if err != nil || line == "" {
			return err
		}
		if err := add(strings.TrimSuffix(line, "\n")); err != nil {
			return err
		}
	}
}

// readPacket reads one pkt-line. It returns "" for the flush packet alone.
func readPacket(r io.Reader) (string, error) {
	scanner := pktline.NewScanner(r) // It reads no further than the packet's end.
	if !scanner.Scan() {
		return "", ErrMalformed
	}
	return string(scanner.Bytes()), nil
}

func packet(data string) string { return fmt.Sprintf("%04x%s", len(data)+4, data) }

// dataBand starts the packets that carry the report, where others carry messages for people.
const dataBand = "\x01"

func (r *Request) hasBands() bool { return slices.Contains(r.capabilities, "side-band-64k") }

// Rejection is the report with which a git server would reject every update, if the client wants one.
func (r *Request) Rejection(reason string) (report string, wanted bool) {
	reason = strings.Join(strings.Fields(reason), " ")
	lines := []string{packet("unpack ok\n")}
	for _, update := range r.Updates {
		lines = append(lines, packet(fmt.Sprintf("ng %s %.500s\n", update.Ref, reason)))
	}
	lines = append(lines, flushPacket)
	if r.hasBands() {
		for i, line := range lines {
			lines[i] = packet(dataBand + line)
		}
		lines = append(lines, flushPacket)
	}
	return strings.Join(lines, ""), slices.Contains(r.capabilities, "report-status") || slices.Contains(r.capabilities, "report-status-v2")
}

// Rejected returns the updates that a host's report rejects, and one of its reasons. A report that
// breaks off counts as far as it goes.
func (r *Request) Rejected(report []byte) (rejected []Update, reason string) {
	if r.hasBands() {
		var data []byte
		for packets := pktline.NewScanner(bytes.NewReader(report)); packets.Scan() && len(packets.Bytes()) > 0; {
			if piece, found := bytes.CutPrefix(packets.Bytes(), []byte(dataBand)); found {
				data = append(data, piece...)
			}
		}
		report = data
	}
	reasons, applied := map[string]string{}, map[string]bool{}
	_ = readSection(bytes.NewReader(report), func(line string) error {
		status, rest, _ := strings.Cut(line, " ")
		if ref, why, _ := strings.Cut(rest, " "); status == "ng" {
			reasons[ref] = why
		} else if status == "ok" {
			applied[ref] = true
		}
		return nil
	})
	for _, update := range r.Updates {
		if why, found := reasons[update.Ref]; found && !applied[update.Ref] {
			rejected, reason = append(rejected, update), why
		}
	}
	return rejected, reason
}
