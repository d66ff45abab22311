package follow

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// maxFollowed bounds an agent's pull requests, apart from its tasks' own.
const maxFollowed = 10

const maxAddress = 500

var pullAddress = regexp.MustCompile(`^(https?://[\w.:-]+(?:/[\w.-]+){2})/pull/([1-9]\d{0,8})(?:[/?#].*)?$`)

func (s *Service) tool() orchestrator.Tool {
	return orchestrator.Tool{
		Call:    s.call,
		Offered: func(agent store.Agent, _ *profiles.Profile) bool { return s.opts.HasRoute(agent) },
		ToolSpec: orchestrator.ToolSpec{
			Name: "follow_pull_request",
			Description: "Have a pull request's failed checks and new review comments sent to this conversation until it is merged or closed, " +
				"when someone asks you to look after it. Then end your turn; do not poll. A task's own pull request is followed without this.",
			Schema: json.RawMessage(`{"type":"object","required":["url"],"properties":{
				"url":{"type":"string","description":"The pull request's address, in one of your repositories"},
				"stop":{"type":"boolean","description":"Stop following it"}}}`),
		},
	}
}

func (s *Service) call(ctx context.Context, run *orchestrator.Run, input json.RawMessage) (string, error) {
	var request struct {
		URL  string `json:"url"`
		Stop bool   `json:"stop"`
	}
	err := json.Unmarshal(input, &request)
	match := pullAddress.FindStringSubmatch(request.URL)
	if err != nil || match == nil || len(match[1]) > maxAddress {
		return "", orchestrator.Problem("Give `url` as https://HOST/OWNER/NAME/pull/NUMBER, and `stop` as a boolean.")
	}
	number, _ := strconv.Atoi(match[2]) // the pattern allows only a number
	wanted := newFollow(run, canonical(match[1]), "", number)
	if request.Stop {
		return "It is no longer followed.", s.stop(ctx, run.Agent, wanted)
	}
	if wanted.ChannelID == "" {
		return "", orchestrator.Problem("A pull request can be followed only from a channel or a thread, where people see what comes.")
	}
	client, err := s.connect(run.Agent, wanted.Repository, &cache{})
	if err != nil {
		return "", err
	}
	pull, _, err := client.PullRequests.Get(ctx, client.owner, client.name, number)
	if err != nil {
		return "", client.explain(err)
	} else if pull.GetState() != "open" {
		return "", orchestrator.Problem("That pull request is merged or closed, so there is nothing to follow.")
	}
	if canonical(run.Task.Repository) == wanted.Repository && client.isFrom(pull, run.Task.Branch) {
		wanted.Branch = run.Task.Branch
	}
	return "It is followed. Failed checks, and comments from now on, will come here as messages.", s.start(ctx, run.Agent, wanted)
}

func same(wanted store.Follow) func(store.Follow) bool {
	return func(f store.Follow) bool {
		return f.Repository == wanted.Repository && (f.Number == wanted.Number || f.Branch != "" && f.Branch == wanted.Branch)
	}
}

func (s *Service) start(ctx context.Context, agent store.Agent, wanted store.Follow) error {
	s.starting.Lock()
	defer s.starting.Unlock()
	defer s.changed.Send()
	all, err := s.opts.Store.Follows(ctx, agent.ID)
	if err != nil {
		return err
	}
	followed := 0
	for _, f := range all {
		switch {
		case f.State != store.Following:
		case same(wanted)(f) && f.ChannelID == wanted.ChannelID:
			return nil
		case same(wanted)(f):
			return notice.New("That pull request is followed in %s already. It can be stopped there.", notice.Channel(f.ChannelID))
		case f.Branch == "":
			followed++
		}
	}
	if wanted.Branch == "" && followed >= maxFollowed {
		return notice.New("You follow %d pull requests, which is the most. Stop following one first.", maxFollowed)
	}
	if at := slices.IndexFunc(all, func(f store.Follow) bool { return same(wanted)(f) && f.ChannelID == wanted.ChannelID }); at >= 0 {
		wanted.ID, err = all[at].ID, s.resume(ctx, all[at].ID, wanted)
	} else {
		err = s.opts.Store.AddFollow(ctx, &wanted)
	}
	if err != nil {
		return err
	}
	return s.tellFollowing(ctx, agent, wanted)
}

func (s *Service) stop(ctx context.Context, agent store.Agent, wanted store.Follow) error {
	all, err := s.opts.Store.Follows(ctx, agent.ID)
	if err != nil {
		return err
	}
	for _, f := range all {
		if same(wanted)(f) && f.State == store.Following && f.ChannelID == wanted.ChannelID {
			return s.end(ctx, agent, f, store.FollowStopped, notice.New("I no longer follow %s.", title(f)))
		}
	}
	return orchestrator.Problem("That pull request is not followed in this conversation.")
}

func (s *Service) tellFollowing(ctx context.Context, agent store.Agent, f store.Follow) error {
	return s.tell(ctx, agent, f, "began", notice.New("👁️ I follow %s. Its failed checks, and comments by people with write access, come here.", title(f)))
}

// tell says each thing once for each time that a pull request is followed.
func (s *Service) tell(ctx context.Context, agent store.Agent, f store.Follow, what string, words notice.Notice) error {
	key := agent.Key(fmt.Sprintf("follow/%d/%d/%s", f.ID, f.Since.UnixMilli(), what))
	return s.orch.Announce(ctx, key, f.ChannelID, store.Content{Notice: words})
}

// end tells first, so that a crash in between only repeats it under the same key.
func (s *Service) end(ctx context.Context, agent store.Agent, f store.Follow, state store.FollowState, why notice.Notice) error {
	if !why.IsEmpty() && f.Number != 0 {
		if err := s.tell(ctx, agent, f, "ended", why); err != nil {
			return err
		}
	}
	_, err := s.opts.Store.ChangeFollow(ctx, f.ID, func(f *store.Follow) { f.State = state })
	return err
}
