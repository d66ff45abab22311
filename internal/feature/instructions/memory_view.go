package instructions

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	eraseVerb = "erase-memory"
	// unreadable stands for the digest of a memory that cannot be read.
	unreadable = "unreadable"
	// maxInlineMemory leaves room in one post for the heading and the footer.
	maxInlineMemory = 1600
)

var errMemoryChanged = notice.New("Nothing was erased, because the memory has changed since it was shown. Use %s again.", notice.Command("memory"))

// readMemory follows no link. Its digest ties a button to what was shown with it.
func (s *Service) readMemory(ctx context.Context, agent store.Agent) (nodes workspace.Nodes, names []string, digest string) {
	nodes, err := s.read(ctx, agent, root{s.opts.Memory, true})
	if err != nil {
		s.opts.Log.Warn("cannot read the memory", "agent", agent.Name, "error", err)
		return nil, nil, unreadable
	}
	nodes = filterTree(nodes, func(name string) bool { return name == s.opts.Memory || s.isMemory(name) })
	names, sum := slices.Sorted(maps.Keys(nodes)), sha256.New()
	for _, name := range names {
		fmt.Fprintf(sum, "%q%x", name, sha256.Sum256([]byte(nodes[name].Data)))
	}
	return nodes, names, fmt.Sprintf("%.8x", sum.Sum(nil))
}

// ShowMemory returns what an agent remembers, with the means to erase all or some of it.
func (s *Service) ShowMemory(ctx context.Context, by orchestrator.Person, agent store.Agent) (content store.Content, err error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return content, err
	}
	nodes, names, digest := s.readMemory(ctx, agent)
	action := fmt.Sprintf("%s:%d:%s", eraseVerb, agent.ID, digest)
	content.Buttons = []store.Button{{Label: "Erase all", Action: action, Style: store.Danger}}
	switch {
	case digest == unreadable:
		content.Notice = notice.New("The memory of **%s** cannot be shown: it is too large, or holds something other than files.", agent.Name)
		return content, nil
	case len(names) == 0:
		return store.Content{Notice: notice.New("**%s** remembers nothing yet. Tell it what to keep, such as “Remember that I prefer pnpm”.", agent.Name)}, nil
	}
	content.Notice = notice.New("**%s** remembers this in all its conversations (%s).", agent.Name, notice.Counted(len(names), "file"))
	content.Footer = "Pick files in the list to erase only those. Erasing cannot be undone."
	content.Menu = &store.Menu{Action: action, Many: true}
	var text strings.Builder
	for _, name := range names {
		label := s.orch.Secrets().Mask(escapeLine(s.memoryName(name)))
		content.Menu.Items = append(content.Menu.Items, store.MenuItem{Label: "Erase " + label})
		if text.Len() <= 2*maxMemoryBytes {
			fmt.Fprintf(&text, "==> %s <==\n%s\n\n", label, s.memoryText(name, nodes[name]))
		}
	}
	shown := strings.TrimSpace(text.String())
	if notice.Length(shown) <= maxInlineMemory && notice.FitsCodeBlock(shown) {
		content.Text = notice.CodeBlock(shown)
		return content, nil
	}
	if len(shown) > 2*maxMemoryBytes {
		shown = strings.ToValidUTF8(shown[:2*maxMemoryBytes], "") + "\n[The rest is cut off.]"
	}
	content.Files = []store.File{{Name: "memory.txt", Data: []byte(shown + "\n")}}
	return content, nil
}

func (s *Service) memoryText(name string, node workspace.Node) string {
	switch {
	case node.IsLink():
		return "[" + s.orch.Secrets().Mask(kind(node)) + "]"
	case secret.IsFile(name) && !strings.HasSuffix(name, ".md"): // The engine loads Markdown whatever it is called.
		return "[not shown, since it may hold secrets]"
	}
	text := s.orch.Secrets().Mask(node.Data) // before it is cut, which could halve a secret
	return strings.TrimSpace(escapeInvisible(text[:min(len(text), 2*maxMemoryBytes)]))
}

func (s *Service) eraseClicked(ctx context.Context, click orchestrator.Click) (notice.Notice, error) {
	id, shown, _ := strings.Cut(click.Argument, ":")
	agentID, _ := strconv.ParseInt(id, 10, 64) // 0 is no agent's id
	agent, err := s.opts.Store.Agent(ctx, agentID)
	if errors.Is(err, store.ErrNotFound) {
		return notice.Notice{}, orchestrator.ErrStale
	} else if err != nil {
		return notice.Notice{}, err
	}
	if err := s.orch.CheckAgent(click.By, agent); err != nil {
		return notice.Notice{}, err
	}
	_, names, digest := s.readMemory(ctx, agent)
	if digest != shown {
		return notice.Notice{}, errMemoryChanged
	}
	what := "all"
	if len(click.Input) > 0 {
		if names, err = picked(names, click.Input); err != nil {
			return notice.Notice{}, err
		}
		what = notice.Counted(len(names), "file")
	}
	if digest == unreadable {
		names = []string{s.opts.Memory}
	}
	for _, name := range names { // Through Write, a turn under way does not get the blame.
		err = errors.Join(err, s.Write(agent.Name, name, workspace.Node{}, func() error { return s.opts.Workspaces.RemoveFolder(agent.Name, name) }))
	}
	if err != nil {
		return notice.Notice{}, fmt.Errorf("%w: %w", orchestrator.Problem("Not all of it could be erased; the log has the cause."), err)
	}
	s.opts.Log.Info("memory erased", "agent", agent.Name, "person", click.By.ID, "files", len(names))
	erased := notice.New("🧠 %s erased %s of the memory of **%s**.", notice.Text(click.By.Name), what, agent.Name)
	return notice.New("Erased. A session that has read it knows it until %s.", notice.Command("new")),
		s.orch.Announce(ctx, agent.Key("memory/"+rand.Text()), agent.ChannelID, store.Content{Notice: erased})
}

func picked(names, positions []string) (chosen []string, err error) {
	for _, position := range positions {
		at, err := strconv.Atoi(position)
		if err != nil || at < 0 || at >= len(names) {
			return nil, orchestrator.ErrStale
		}
		chosen = append(chosen, names[at])
	}
	return chosen, nil
}
