package delegate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// maxDepth bounds how often a delegation is passed on, maxOpen how many an agent has out for one
	// request, and maxDelegations all those of a chain.
	maxDepth, maxOpen, maxDelegations = 3, 5, 20

	maxDelegationLength = 4000
	maxFiles            = 10

	errInput          = orchestrator.Problem("Give `agent` and `task` as strings, and `files` as a list of paths if you like.")
	errLongDelegation = orchestrator.Problem("The delegation is over 4,000 characters. Put the details in a file, and name that in `files`.")
	errManyFiles      = orchestrator.Problem("A delegation can bring 10 files. Put several into one.")
	errNotLinked      = orchestrator.Problem("You are not linked to an agent of that name. `list_agents` shows those you can ask.")
	errStopped        = orchestrator.Problem("This work has been stopped. End your turn.")
	errChainFull      = orchestrator.Problem("No more delegations can be given for this request, and the chat was told so. Finish with what you have.")
)

var (
	listAgentsSpec = orchestrator.ToolSpec{
		Name:        "list_agents",
		Description: "List the other agents to which you can give work with `delegate`, and what each is for.",
		Schema:      json.RawMessage(`{"type":"object","properties":{}}`),
	}
	delegateSpec = orchestrator.ToolSpec{
		Name: "delegate",
		Description: "Delegate work to another agent, in its own channel. It sees neither this conversation nor your workspace, " +
			"only the delegation and copies of the files you name. This returns at once; the answer comes as a new message after your turn has ended.",
		Schema: json.RawMessage(`{"type":"object","required":["agent","task"],"properties":{
			"agent":{"type":"string","description":"A name from list_agents"},
			"task":{"type":"string","maxLength":4000,"description":"What to do and what to answer, complete in itself"},
			"files":{"type":"array","maxItems":10,"items":{"type":"string"},"description":"Ordinary files in /workspace, at most 10 MB each"}}}`),
	}
)

func (s *Service) listAgents(ctx context.Context, run *orchestrator.Run, _ json.RawMessage) (string, error) {
	linked, err := s.opts.Store.LinkedAgents(ctx, run.Agent.ID)
	author, _ := s.orch.CheckAgentNow(ctx, run.Message.Author, run.Agent) // if the chat does not answer, they have no roles
	var lines []string
	for _, agent := range linked {
		if s.orch.CheckAgent(author, agent) == nil {
			role := cmp.Or(strings.Join(strings.Fields(agent.Role), " "), "no role given")
			lines = append(lines, fmt.Sprintf("%s (profile %s): %s", agent.Name, agent.Profile, role))
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "The person you work for may use none of the agents you are linked to."), err
}

// A delegationInput is the input of the delegate tool.
type delegationInput struct {
	Agent  string   `json:"agent"`
	Prompt string   `json:"task"`
	Files  []string `json:"files"`
}

func (s *Service) delegate(ctx context.Context, run *orchestrator.Run, input json.RawMessage) (string, error) {
	var asked delegationInput
	if json.Unmarshal(input, &asked) != nil || asked.Agent == "" || strings.TrimSpace(asked.Prompt) == "" {
		return "", errInput
	}
	if notice.Length(asked.Prompt) > maxDelegationLength {
		return "", errLongDelegation
	}
	receiver, err := s.receiver(ctx, run, asked.Agent)
	if err != nil {
		return "", err
	}

	s.chainsMu.Lock()
	defer s.chainsMu.Unlock()
	chains, err := s.chains(ctx)
	if err != nil {
		return "", err
	}
	c, parent := locate(chains, run.Message)
	if err := s.checkLimits(ctx, c, parent); err != nil {
		return "", err
	}
	if err := s.checkPrivacy(ctx, c, parent, receiver); err != nil {
		return "", err
	}
	if err := s.checkPrivateThread(ctx, c, run, receiver); err != nil {
		return "", err
	}
	d := store.Delegation{
		Chain: run.Message.SourceID, ParentID: parent.ID, Depth: parent.Depth + 1, Author: run.Message.Author,
		AskerID: run.Agent.ID, Conversation: run.Message.Conversation, ChannelID: run.Message.ChannelID, ChannelName: run.Message.ChannelName,
		ReceiverID: receiver.ID, Receiver: receiver.Name,
	}
	if len(c.delegations) > 0 {
		d.Chain = c.delegations[0].Chain
	}
	// Once begun, a handover is finished. If the run is being stopped, the delegation is stopped with it.
	if err := s.submitDelegation(context.WithoutCancel(ctx), &d, run.Agent, receiver, asked); err != nil {
		return "", err
	}
	run.Log.Info("work delegated", "delegation", d.ID, "to", receiver.Name, "depth", d.Depth, "files", len(asked.Files))
	return fmt.Sprintf("%s has it as delegation %d. Give any other delegations now, then say briefly what you are waiting for and end your turn. "+
		"Do not wait or poll: the answer comes as a new message, and you give your full answer then.", receiver.Name, d.ID), nil
}

// receiver returns the named agent if this run may delegate to it.
func (s *Service) receiver(ctx context.Context, run *orchestrator.Run, name string) (store.Agent, error) {
	linked, err := s.opts.Store.LinkedAgents(ctx, run.Agent.ID)
	at := slices.IndexFunc(linked, func(agent store.Agent) bool { return strings.EqualFold(agent.Name, strings.TrimSpace(name)) })
	if at < 0 {
		return store.Agent{}, cmp.Or[error](err, errNotLinked)
	}
	agent := linked[at]
	switch _, err = s.orch.CheckAgentNow(ctx, run.Message.Author, agent); {
	case errors.Is(err, orchestrator.ErrNoAccess):
		err = notice.New("The person you work for may not use %s, so you cannot ask it for them. An admin can add them with %s.", agent.Name, notice.GrantAccess)
	case err == nil && agent.ChannelID == "":
		err = notice.New("%s has no channel in which to show a delegation. An admin can make one with %s.", agent.Name, notice.ConfigureAgent)
	}
	return agent, err
}

// checkLimits refuses a delegation that would make a chain too wide, too deep or too long. The last two
// suggest a loop, so after them the chain takes no more delegations.
func (s *Service) checkLimits(ctx context.Context, c chain, parent delegation) error {
	var limit string
	switch open := slices.DeleteFunc(c.children(parent), func(t delegation) bool { return t.Returned }); {
	case c.stopReason() != "":
		return errStopped
	case len(c.delegations) > 0 && c.delegations[0].Full:
		return errChainFull
	case parent.Depth >= maxDepth:
		limit = fmt.Sprintf("A delegation was passed on %d times", maxDepth)
	case len(c.delegations) >= maxDelegations:
		limit = fmt.Sprintf("One request has led to %d delegations", maxDelegations)
	case len(open) >= maxOpen:
		return notice.New("You have %d delegations out, which is the limit. End your turn, and give more once answers have come.", maxOpen)
	default:
		return nil
	}
	reached := notice.New("🔁 %s, which is the limit and may be a loop. The agents will finish with what they have. Send a new message to go on.", limit)
	return cmp.Or[error](s.announce(ctx, c.delegations[0], "spent", reached), s.opts.Store.MarkChainFull(ctx, c.delegations[0].Chain), errChainFull)
}

// checkPrivacy keeps a private agent's delegation, however often it is passed on, to the channels of the
// agents that an admin has linked that agent to.
func (s *Service) checkPrivacy(ctx context.Context, c chain, parent delegation, receiver store.Agent) error {
	for t := parent; t.ID != 0; t = c.parent(t) {
		asker, err := s.opts.Store.Agent(ctx, t.AskerID)
		if err != nil {
			return err
		}
		linked, err := s.opts.Store.LinkedAgents(ctx, asker.ID)
		if err != nil {
			return err
		}
		if asker.Private && asker.ID != receiver.ID && !includes(linked, receiver) {
			return notice.New("This work comes from %s, which is private and is not linked to %s, so it cannot be shown in that channel.", asker.Name, receiver.Name)
		}
	}
	return nil
}

// checkPrivateThread keeps work that began in a private thread from an agent that others use.
func (s *Service) checkPrivateThread(ctx context.Context, c chain, run *orchestrator.Run, receiver store.Agent) error {
	first, channelID := run.Agent, run.Message.ChannelID
	if len(c.delegations) > 0 {
		first, channelID = store.Agent{ID: c.delegations[0].AskerID}, c.delegations[0].ChannelID
	}
	author, err := s.orch.PrivateThreadAuthor(ctx, first, channelID)
	if err == nil {
		err = s.orch.AdmitPrivateWork(ctx, receiver, author)
	}
	if orchestrator.IsProblem(err) {
		return notice.New("This work comes from a private thread, and other people may use %s, so you cannot pass it on there.", receiver.Name)
	}
	return err
}

// submitDelegation stores the delegation before its message, so that a crash between them comes back as a failure.
func (s *Service) submitDelegation(ctx context.Context, d *store.Delegation, asker, receiver store.Agent, asked delegationInput) (err error) {
	if len(asked.Files) > maxFiles {
		return errManyFiles
	}
	task, err := s.opts.Store.TaskIn(ctx, asker.ID, d.ChannelID)
	if err != nil {
		return err
	}
	var parts []store.Part
	defer func() {
		if err != nil {
			s.opts.Files.Withdraw(context.WithoutCancel(ctx), receiver, parts)
		}
	}()
	for _, name := range asked.Files {
		copied, err := s.opts.Files.CopyForDelegation(ctx, asker, receiver, s.opts.Files.InTask(asker, task, name))
		if err != nil {
			return err
		}
		parts = append(parts, copied...)
	}
	if err := s.opts.Store.AddDelegation(ctx, d); err != nil {
		return err
	}
	defer s.changed.Send()
	err = s.orch.Submit(ctx, orchestrator.Message{
		SourceID: requestID(*d), Origin: store.FromAgent, Via: asker.Name, From: d.Author,
		Agent: receiver.Name, ChannelID: receiver.ChannelID, ChannelName: receiver.Name,
		Heading: heading(*d, asker, asked), Text: fmt.Sprintf("Delegation %d:\n\n%s", d.ID, asked.Prompt), Parts: parts,
	})
	if err != nil { // the asker learns of it at once
		return errors.Join(err, s.opts.Store.DelegationReturned(ctx, d.ID))
	}
	return nil
}

// heading quotes the delegation, so that none of it passes for DisClaw's words.
func heading(d store.Delegation, asker store.Agent, asked delegationInput) notice.Notice {
	var with string
	separator := ", with "
	for _, file := range asked.Files {
		with, separator = with+separator+notice.Code(files.SafeName(strings.TrimSpace(file))), ", "
	}
	quoted := strings.ReplaceAll(strings.TrimSpace(asked.Prompt), "\n", "\n> ")
	return notice.New("📨 Delegation %d from **%s**, for %s%s:\n> %s", d.ID, asker.Name, notice.Text(d.Author.Name), with, quoted)
}
