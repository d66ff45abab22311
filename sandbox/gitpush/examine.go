package gitpush

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"slices"
	"time"
)

const (
	// maxListed is how many commits of one Update are listed.
	maxListed = 200
	// maxSteps bounds the walks through history for all refs of a push together.
	maxSteps = 2_000_000
	// What the host is asked for one push is bounded in requests, in hashes per request and in time.
	maxFetches, maxWants, fetchTimeout = 20, 100, 20 * time.Second
)

// A Fetch sends a request to the git-upload-pack of the repository that a push goes to.
type Fetch func(ctx context.Context, request []byte) (response io.ReadCloser, err error)

// Examine sets the Effect and the commits of each update. A pack leaves out the commits that the
// host has, so where it proves no fast-forward, the host is asked for them.
func (r *Request) Examine(ctx context.Context, fetch Fetch) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	e := r.examiner(fetch)
	for i := range r.Updates {
		e.examine(ctx, &r.Updates[i])
	}
}

func (r *Request) examiner(fetch Fetch) examiner {
	e := examiner{pushed: readPack(bytes.NewReader(r.packStart), r.hashLength, false), fetch: fetch, hashLength: r.hashLength}
	// A host that accepts shallow pushes cuts the history off at these commits.
	for _, hash := range r.shallow {
		if commit := e.pushed.objects[hash]; commit != nil {
			commit.parents = nil
		}
	}
	return e
}

type examiner struct {
	pushed         pack
	fetch          Fetch
	hashLength     int
	steps, fetches int
}

func (e *examiner) examine(ctx context.Context, u *Update) {
	if u.New == "" {
		u.Effect = Delete
		return
	}
	tip, old := []string{u.New}, map[string]bool{u.Old: true}
	inPack := e.walk(tip, old, e.pushed)
	// Unless the host has every commit that the walk missed, one may lie unread in the pack.
	atHost, all := pack{whole: true}, inPack
	if len(inPack.missing) > 0 {
		known := []string{u.Old}
		if u.Old == "" { // A new ref's commits are listed only as far as they are new to the host.
			known = inPack.missing
		}
		atHost = e.fetchHistory(ctx, inPack.missing, known)
		all = e.walk(tip, old, e.pushed, atHost)
	}
	u.Added = all.commits
	u.Added.Partial = u.Added.Partial || !atHost.whole

	switch {
	case u.Old == "":
		u.Effect = Create
	case u.IsTag(): // Git moves a tag only by force, even forwards.
		u.Effect = Forced
	case len(inPack.stops) > 0, len(all.stops) > 0:
		u.Effect = FastForward
	case !u.Added.Partial:
		before := e.fetchHistory(ctx, []string{u.Old}, all.missing)
		dropped := e.walk([]string{u.Old}, all.seen, before)
		u.Effect, u.Dropped = Forced, dropped.commits
		u.Dropped.Partial = u.Dropped.Partial || !before.whole && len(dropped.missing) > 0
		// A client that has never fetched Old sends the history that both share as well.
		shared := e.walk(dropped.stops, nil, e.pushed, atHost)
		u.Added = e.walk(tip, shared.seen, e.pushed, atHost).commits
	}
}

// A walk is what was found on the way back through history.
type walk struct {
	commits Commits
	seen    map[string]bool
	// The walk ended at stops because it was told to, and at missing because no pack holds them.
	stops, missing []string
}

func (e *examiner) walk(from []string, stopAt map[string]bool, packs ...pack) walk {
	w := walk{seen: map[string]bool{}}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		hash := queue[0]
		if w.seen[hash] {
			continue
		}
		w.seen[hash] = true
		if stopAt[hash] {
			w.stops = append(w.stops, hash)
			continue
		}
		at := slices.IndexFunc(packs, func(p pack) bool { return p.objects[hash] != nil })
		if at < 0 {
			w.missing = append(w.missing, hash)
			continue
		}
		found := packs[at].objects[hash]
		if e.steps += 1 + len(found.parents); e.steps > maxSteps {
			w.commits.Partial = true
			break
		}
		if !found.isTag {
			if w.commits.Count++; w.commits.Count <= maxListed {
				w.commits.List = append(w.commits.List, found.Commit)
			}
		}
		queue = append(queue, found.parents...)
	}
	return w
}

// fetchHistory asks the host for the commits that lead to wants and not to haves. The host refuses
// if it lacks one of wants, and the pack is then not whole.
func (e *examiner) fetchHistory(ctx context.Context, wants, haves []string) pack {
	if e.fetches++; e.fetches > maxFetches || len(wants) > maxWants || len(haves) > maxWants {
		return pack{}
	}
	var request []byte
	capabilities := " ofs-delta no-progress"
	if e.hashLength == sha256Length {
		capabilities += " object-format=sha256"
	}
	for _, hash := range wants {
		request, capabilities = append(request, packet("want "+hash+capabilities+"\n")...), ""
	}
	request = append(request, flushPacket...)
	for _, hash := range haves {
		request = append(request, packet("have "+hash+"\n")...)
	}
	response, err := e.fetch(ctx, append(request, packet("done\n")...))
	if err != nil {
		return pack{}
	}
	defer response.Close()
	// Lines that acknowledge the haves come before the pack.
	body := bufio.NewReader(io.LimitReader(response, maxReadBytes))
	for {
		if next, _ := body.Peek(len(packSignature)); string(next) == packSignature {
			return readPack(body, e.hashLength, true)
		}
		if _, err := readPacket(body); err != nil {
			return pack{}
		}
	}
}
