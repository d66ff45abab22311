package files

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// inboxBytes bounds the uploads of one agent. What else lies in its inbox is its own work.
const inboxBytes = 1 << 30

// Save puts a file that comes with a message into an agent's inbox, and returns its path.
func (s *Service) Save(ctx context.Context, agent store.Agent, message orchestrator.Message, name string, data []byte) (string, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.checkRoom(ctx, agent, int64(len(data))); err != nil {
		return "", err
	}
	return s.write(ctx, agent, message, name, data)
}

func (s *Service) write(ctx context.Context, agent store.Agent, message orchestrator.Message, name string, data []byte) (string, error) {
	saved, err := s.opts.Workspaces.WriteToInbox(agent.Name, inboxName(name), data)
	if err != nil {
		return "", err
	}
	upload := store.Upload{
		AgentID: agent.ID, Path: saved, Digest: digest(data), Size: int64(len(data)), ChannelID: cmp.Or(message.ChannelID, agent.ChannelID),
	}
	if err := s.opts.Store.AddUpload(ctx, upload, cmp.Or(message.Conversation, message.ChannelID)); err != nil {
		return "", errors.Join(err, s.opts.Workspaces.RemoveFile(agent.Name, saved))
	}
	return saved, nil
}

func (s *Service) checkRoom(ctx context.Context, agent store.Agent, size int64) error {
	err := s.orch.CheckRoom(ctx, agent, size)
	if orchestrator.IsProblem(err) {
		return notice.New("**%s** has no room for it. %s", agent.Name, orchestrator.Explain(err))
	}
	return err
}

// CopyForDelegation puts a file from one agent's workspace into another's inbox. It refuses what send_file would.
func (s *Service) CopyForDelegation(ctx context.Context, from, to store.Agent, name string) ([]store.Part, error) {
	var saved string
	file, err := s.read(from, name, false)
	if err == nil {
		saved, err = s.Save(ctx, to, orchestrator.Message{ChannelID: to.ChannelID}, file.Name, file.Data)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", notice.New("No delegation was given. %s cannot go with it, because %s", notice.Code(SafeName(relative(name))), orchestrator.Explain(err)), err)
	}
	part := store.Part{Kind: store.Attached, Path: saved}
	var readable []store.Part
	if s.needsReadable(to) {
		readable = s.makeReadable(ctx, to, orchestrator.Message{ChannelID: to.ChannelID}, file.Name, file.Data, &part)
	}
	return append([]store.Part{part}, readable...), nil
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func attachedPaths(parts []store.Part) (paths []string) {
	for _, part := range parts {
		if part.Path != "" {
			paths = append(paths, part.Path)
		}
	}
	return paths
}

// bindUploads gives a message's files to the session that is told about them.
func (s *Service) bindUploads(ctx context.Context, run *orchestrator.Run, prompt *orchestrator.Prompt) {
	if paths := attachedPaths(prompt.Parts); len(paths) > 0 {
		if err := s.opts.Store.BindUploads(context.WithoutCancel(ctx), run.Agent.ID, run.Message.Conversation, paths); err != nil {
			run.Log.Warn("cannot record which session has the attachments", "error", err)
		}
	}
}

// Withdraw removes the files of a message that will not run, unless they have been changed.
func (s *Service) Withdraw(ctx context.Context, agent store.Agent, parts []store.Part) {
	paths := attachedPaths(parts)
	uploads, err := s.opts.Store.Uploads(ctx, agent.ID)
	for _, upload := range uploads {
		if slices.Contains(paths, upload.Path) {
			_, failure := s.remove(ctx, agent, upload)
			err = errors.Join(err, failure)
		}
	}
	if err != nil {
		s.opts.Log.Warn("cannot remove a withdrawn attachment", "agent", agent.Name, "error", err)
	}
}

// remove forgets an upload, and deletes its file if that is as it was saved.
func (s *Service) remove(ctx context.Context, agent store.Agent, upload store.Upload) (removed bool, err error) {
	if data, err := s.opts.Workspaces.ReadFile(agent.Name, upload.Path, upload.Size); err == nil && digest(data) == upload.Digest {
		if err := s.opts.Workspaces.RemoveFile(agent.Name, upload.Path); err != nil {
			return false, err
		}
		removed = true
	}
	return removed, s.opts.Store.DeleteUpload(ctx, upload)
}

// trimInbox expires uploads, and keeps them within the size limit. It never removes those that have just arrived.
func (s *Service) trimInbox(ctx context.Context, agent store.Agent, arrived ...string) {
	s.trimming.Lock()
	defer s.trimming.Unlock()
	uploads, err := s.expire(ctx, agent)
	if err == nil {
		err = s.enforceLimit(ctx, agent, uploads, arrived)
	}
	if err != nil && ctx.Err() == nil {
		s.opts.Log.Warn("cannot expire attachments", "agent", agent.Name, "error", err)
	}
}

// expire removes the old uploads that nothing needs, and returns those that are left.
func (s *Service) expire(ctx context.Context, agent store.Agent) (left []store.Upload, err error) {
	uploads, err := s.opts.Store.Uploads(ctx, agent.ID)
	for _, upload := range uploads {
		info, failure := s.opts.Workspaces.Lstat(agent.Name, upload.Path)
		switch {
		case failure != nil && !errors.Is(failure, fs.ErrNotExist): // unreadable, perhaps only for now
			continue
		case failure != nil || info.Size() != upload.Size:
			failure = s.opts.Store.DeleteUpload(ctx, upload)
		case !upload.Waiting && !upload.InSession && s.isPastInboxDays(info.ModTime()):
			_, failure = s.remove(ctx, agent, upload)
		default:
			left = append(left, upload)
		}
		err = errors.Join(err, failure)
	}
	return left, err
}

// enforceLimit removes the oldest uploads, first those whose session is over, and says so where they were sent.
func (s *Service) enforceLimit(ctx context.Context, agent store.Agent, uploads []store.Upload, arrived []string) (err error) {
	excess := -s.inboxBytes
	for _, upload := range uploads {
		excess += upload.Size
	}
	gone := map[string][]string{} // by channel
	for _, inSession := range []bool{false, true} {
		for _, upload := range uploads {
			if excess <= 0 || upload.InSession != inSession || upload.Waiting || slices.Contains(arrived, upload.Path) {
				continue
			}
			removed, failure := s.remove(ctx, agent, upload)
			if excess, err = excess-upload.Size, errors.Join(err, failure); removed && upload.ChannelID != store.NoChannel {
				gone[upload.ChannelID] = append(gone[upload.ChannelID], upload.Path)
			}
		}
	}
	for _, channelID := range slices.Sorted(maps.Keys(gone)) {
		err = errors.Join(err, s.orch.Announce(context.WithoutCancel(ctx), agent.Key("inbox/"+rand.Text()), channelID, removedNotice(gone[channelID])))
	}
	return err
}

func removedNotice(paths []string) store.Content {
	const maxNamed = 10
	var names []string
	for _, name := range paths[:min(len(paths), maxNamed)] {
		_, name, _ = strings.Cut(path.Base(name), "-")
		names = append(names, quoteName(name))
	}
	list := strings.Join(names, ", ")
	if more := len(paths) - maxNamed; more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return store.Content{Notice: notice.New("🧹 The uploads in `%s` passed 1 GB, so I removed the oldest: %s. Send again any that the agent still needs.",
		workspace.Inbox, list)}
}
