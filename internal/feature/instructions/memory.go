package instructions

import (
	"context"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/store"
)

// An agent's memory holds at most this, so that people can read all of it.
const maxMemoryFiles, maxMemoryBytes = 200, 1 << 20

func (s *Service) isMemory(name string) bool { return isBelow(name, s.opts.Memory) }

// memoryName is relative to the memory's folder.
func (s *Service) memoryName(name string) string { return strings.TrimPrefix(name, s.opts.Memory+"/") }

// acceptMemory trusts what the turn has done to the plain files of the memory, and reports whether there is any.
// A link would let another file speak as memory unseen, so it is left to be set aside, as is growth past the limits.
func (s *Service) acceptMemory(ctx context.Context, agent store.Agent, b *baseline) (accepted bool) {
	folder := root{s.opts.Memory, true}
	if !b.has(folder) {
		return false
	}
	before := filterTree(b.Trusted, folder.covers)
	now, err := s.read(ctx, agent, folder)
	if err != nil || len(now) > max(len(before), maxMemoryFiles) || sizeOf(now) > max(sizeOf(before), maxMemoryBytes) {
		return false
	}
	changes := differences(before, now)
	if slices.ContainsFunc(changes, func(c change) bool { return !s.isMemory(c.Path) || c.Before.IsLink() || c.After.IsLink() }) {
		return false
	}
	for _, c := range changes {
		delete(b.Trusted, c.Path)
		if c.After.Exists {
			b.Trusted[c.Path] = c.After
		}
		authors := b.turnsThat(func(t *turn) bool { return slices.Contains(t.Named, c.Path) })
		if len(authors) == 0 {
			authors = b.suspects()
		}
		for _, t := range authors {
			if !slices.Contains(t.Remembered, c.Path) {
				t.Remembered = append(t.Remembered, c.Path)
			}
		}
	}
	return len(changes) > 0
}

func sizeOf(nodes workspace.Nodes) (size int) {
	for _, node := range nodes {
		size += len(node.Data)
	}
	return size
}

// noteMemoryWrites records the files of the memory that a step names, and reports whether any is new.
func (s *Service) noteMemoryWrites(t *turn, next step) (noted bool) {
	for _, name := range next.Writes {
		if s.isMemory(name) && !slices.Contains(t.Named, name) {
			t.Named, noted = append(t.Named, name), true
		}
	}
	return noted
}

// memoryNotes name what a turn changed in the memory. unnamed is set if no tool call of the turn named some of it.
func (s *Service) memoryNotes(t *turn) (notes []string, unnamed bool) {
	var byTool, byScript []string
	for _, name := range t.Remembered {
		if t.RanCode && !slices.Contains(t.Named, name) {
			byScript = append(byScript, name)
		} else {
			byTool = append(byTool, name)
		}
	}
	if len(byScript) > 0 {
		notes = append(notes, "A script changed its memory: "+s.shortList(byScript))
	}
	if len(byTool) > 0 {
		notes = append(notes, "Memory updated: "+s.shortList(byTool))
	}
	return notes, len(byScript) > 0
}

func (s *Service) shortList(names []string) string {
	const maxNames, maxLength = 3, 40
	var shown []string
	for _, name := range names[:min(len(names), maxNames)] {
		shown = append(shown, notice.Shorten(s.orch.Secrets().Mask(escapeLine(s.memoryName(name))), maxLength))
	}
	if len(names) > maxNames {
		shown = append(shown, "and "+notice.Counted(len(names)-maxNames, "more file"))
	}
	return strings.Join(shown, ", ")
}

// announceMemory posts what a finished turn did to the memory, if people may see no receipt that says so.
func (s *Service) announceMemory(ctx context.Context, agent store.Agent, t *turn) error {
	notes, unnamed := s.memoryNotes(t)
	if len(notes) == 0 || t.Place == store.NoChannel || t.hasReceipt && (!t.unwatched || !unnamed) {
		return nil
	}
	headline := notice.New("🧠 A turn changed the memory of **%s**.", agent.Name)
	if t.IsPreview {
		headline = notice.New("🧠 The memory of **%s** changed while it had a preview.", agent.Name)
	}
	return s.orch.Announce(ctx, agent.Key("memory/"+t.Key), t.Place, store.Content{
		Notice: notice.New("%s %s shows it.", headline, notice.Command("memory")),
		Footer: strings.Join(notes, " · "),
	})
}
