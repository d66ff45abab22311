package task

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const (
	// maxOpen is how many of an agent's tasks may have a folder.
	maxOpen = 20

	branchPrefix = "disclaw/"
	maxSubject   = 80
	maxNameStem  = 32

	errNoPrompt    = orchestrator.Problem("Say what the task is.")
	errPrivateTask = orchestrator.Problem("A task cannot start in a private thread, because its own thread would be public.")
)

var (
	errTooMany = notice.New("This agent has %d open tasks, which is the most that it may have. Merge or discard one in its thread, and try again.", maxOpen)
	notInName  = regexp.MustCompile(`[^a-z0-9]+`)
)

// A NewThread makes a thread that is named for a subject. If it is called again for the same message, it may return the same thread.
type NewThread func(subject string) (id, name string, err error)

// Start opens a task, and queues request as its first message.
func (s *Service) Start(ctx context.Context, agent store.Agent, request orchestrator.Message, newThread NewThread) (threadID string, err error) {
	const maxShown = 1500
	if strings.TrimSpace(request.Text) == "" {
		return "", errNoPrompt
	}
	if err := s.Open(ctx, agent, &request, newThread); err != nil {
		return "", err
	}
	request.Heading = notice.New("🌱 A task from %s:\n%s", notice.Text(request.From.Name),
		notice.CodeBlock(notice.Shorten(s.orch.Secrets().Mask(request.Text), maxShown)))
	if err := s.orch.Submit(ctx, request); err != nil {
		if err := s.offerDiscard(ctx, agent.ID, request.ChannelID); err != nil {
			s.opts.Log.Warn("cannot offer to discard a task", "thread", request.ChannelID, "error", err)
		}
		return "", notice.New("%s was made, but did not get the prompt, so write that there. %s", notice.Channel(request.ChannelID), orchestrator.Explain(err))
	}
	return request.ChannelID, nil
}

// Open makes a task for a message, and moves the message to its thread. The task's first run makes its folder.
func (s *Service) Open(ctx context.Context, agent store.Agent, message *orchestrator.Message, newThread NewThread) error {
	if err := s.orch.CheckNewTask(ctx, agent, message); err != nil {
		return err
	}
	if message.PrivateThreadAuthor != "" {
		return errPrivateTask
	}
	if err := s.checkLimit(ctx, agent); err != nil {
		return err
	}
	subject := subjectOf(s.orch.Secrets().Mask(message.Text))
	threadID, threadName, err := newThread(subject)
	if err != nil {
		return err
	}
	if err := s.add(ctx, agent, threadID, subject); err != nil {
		return err
	}
	message.ChannelID, message.ChannelName = threadID, threadName
	return nil
}

func (s *Service) checkLimit(ctx context.Context, agent store.Agent) error {
	tasks, err := s.opts.Store.Tasks(ctx, agent.ID)
	if len(slices.DeleteFunc(tasks, func(task store.Task) bool { return task.State == store.TaskCleared })) >= maxOpen {
		return errTooMany
	}
	return err
}

// add stores a thread's task, unless it has one.
func (s *Service) add(ctx context.Context, agent store.Agent, threadID, subject string) error {
	for {
		if known, err := s.opts.Store.TaskIn(ctx, agent.ID, threadID); known.ID != 0 || err != nil {
			return err
		}
		task := store.Task{AgentID: agent.ID, ThreadID: threadID, Name: nameFor(subject), State: store.TaskPreparing, CreatedAt: time.Now()}
		if task.Project, task.Repository = s.projectOf(agent); task.Project != "" {
			task.Branch = branchPrefix + task.Name
		}
		if err := s.opts.Store.AddTask(ctx, &task, maxOpen); errors.Is(err, store.ErrTooManyTasks) {
			return errTooMany
		} else if !errors.Is(err, store.ErrExists) {
			return err
		}
	}
}

// projectOf returns the folder of the agent's project if that is a git repository, and its address if the agent was given that.
func (s *Service) projectOf(agent store.Agent) (folder, address string) {
	folder = orchestrator.ProjectFolder(agent)
	for _, given := range agent.Repositories() {
		if profiles.RepositoryFolder(given) == folder {
			address = given
		}
	}
	// The repository that the agent was made from may not be cloned yet.
	if folder == "" || agent.Repository == "" && !s.exists(agent, folder+"/.git") {
		return "", ""
	}
	return folder, address
}

func (s *Service) exists(agent store.Agent, name string) bool {
	_, err := s.opts.Workspaces.Lstat(agent.Name, name)
	return err == nil
}

// subjectOf is the start of a prompt's first line.
func subjectOf(prompt string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	return cmp.Or(notice.Shorten(strings.Join(strings.Fields(line), " "), maxSubject), "Task")
}

// nameFor suits a folder and a branch. Its random end keeps it from the branches that the git host has already.
func nameFor(subject string) string {
	const randomLetters = 4
	stem := strings.Trim(notInName.ReplaceAllString(strings.ToLower(subject), "-"), "-")
	if len(stem) > maxNameStem {
		stem = stem[:maxNameStem]
		if lastWord := strings.LastIndexByte(stem, '-'); lastWord > 0 {
			stem = stem[:lastWord]
		}
	}
	return cmp.Or(stem, "task") + "-" + strings.ToLower(rand.Text()[:randomLetters])
}
