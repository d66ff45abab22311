package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// pressTimeout is what a click in the chat gets.
const pressTimeout = 14 * time.Minute

// listPosts takes several messages, so that a page asks once. It leaves out those that are gone.
func (s *Server) listPosts(r request) (api.Posts, error) {
	list := api.Posts{Posts: []api.Post{}}
	ids := strings.Split(r.URL.Query().Get("messages"), ",")
	if len(ids) > maxPageSize {
		return list, apiError(http.StatusBadRequest, "`messages` takes at most %d ids. Ask for the rest in another request.", maxPageSize)
	}
	for _, text := range ids {
		id, err := wholeNumber("Each id in `messages`", text, math.MaxInt64)
		if err != nil {
			return list, err
		}
		message, agent, err := s.opts.Store.MessageWithAgent(r.Context(), id)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return list, err
		}
		posts, err := s.opts.Store.PostsAbout(r.Context(), agent, message)
		if err != nil {
			return list, err
		}
		list.Posts = append(list.Posts, s.postsOf(r.Context(), message, posts)...)
	}
	return list, nil
}

// postsOf leaves out what the message's own fields say: the agent's words, and why it waits or has no answer.
func (s *Server) postsOf(ctx context.Context, message store.Message, stored []store.Post) []api.Post {
	posts := []api.Post{}
	for _, post := range stored {
		content := post.Content
		var said notice.Notice
		if !post.InReply || message.State == store.Answered {
			said = content.Notice
		}
		if !said.IsEmpty() && (!post.InReply || message.Kind != store.Say && message.Kind != store.Command) {
			said = notice.Join("\n", said, notice.Markdown(content.Text))
		}
		if !said.IsEmpty() || len(content.Buttons) > 0 {
			posts = append(posts, api.Post{
				ID: post.ID, Message: message.ID, Text: s.markdown(said), Tokens: s.noticeTokens(ctx, said),
				Buttons: append([]store.Button{}, content.Buttons...),
			})
		}
	}
	return posts
}

func (s *Server) pressButton(r request, press api.Press) (api.Pressed, error) {
	message, err := s.messageInPath(r)
	if err != nil {
		return api.Pressed{}, err
	}
	button, err := s.liveButton(r.Context(), message, press)
	if err != nil {
		return api.Pressed{}, err
	}
	var input []string
	if button.AsksFor != "" {
		input = []string{press.Text}
	}
	return s.press(r, message, button, input)
}

func (s *Server) press(r request, message agentMessage, button store.Button, input []string) (api.Pressed, error) {
	// A client that disconnects must not cut an undo short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), pressTimeout)
	defer cancel()
	mark, err := s.opts.Store.Mark(ctx)
	if err != nil {
		return api.Pressed{}, err
	}
	answer, err := s.core.Press(ctx, r.person(), button.Action, input)
	if err != nil {
		return api.Pressed{}, err
	}
	announced, started, err := s.opts.Store.Since(ctx, mark, message.agent, message.ChannelID, r.person())
	if err = errors.Join(err, s.tellOfPress(ctx, r.person(), message, button)); err != nil { // The press has counted, so it must not look failed.
		s.opts.Log.Error("cannot record the press of a button", "error", err)
	}
	answer = answer.MapText(s.core.Secrets().Mask)
	return api.Pressed{Text: s.markdown(answer), Tokens: s.noticeTokens(ctx, answer), Posts: s.postsOf(ctx, message.Message, announced), Started: started}, nil
}

// liveButton accepts only a button that the chat shows now: under the message, or announced in its channel or the agent's.
func (s *Server) liveButton(ctx context.Context, message agentMessage, press api.Press) (store.Button, error) {
	post, err := s.opts.Store.Post(ctx, press.Post)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return store.Button{}, err
	}
	at := slices.IndexFunc(post.Content.Buttons, func(b store.Button) bool { return b.Action == press.Action })
	isAnnounced := post.MessageID == 0 && (post.ChannelID == message.ChannelID || post.ChannelID == message.agent.ChannelID)
	switch {
	case at < 0 || post.MessageID != message.ID && !isAnnounced:
		return store.Button{}, orchestrator.ErrStale
	case press.Text != "" && post.Content.Buttons[at].AsksFor == "":
		return store.Button{}, orchestrator.Problem("That button takes no text. Send it as a message.")
	}
	return post.Content.Buttons[at], checkReply(press.Text)
}

func checkReply(text string) error {
	if utf8.RuneCountInString(text) > maxReplyLength {
		return apiError(http.StatusBadRequest, "An answer has at most %d characters. Make it shorter.", maxReplyLength)
	}
	return nil
}

// tellOfPress puts a press in the audit log and in the chat, where not every button leaves a name.
func (s *Server) tellOfPress(ctx context.Context, by orchestrator.Person, message agentMessage, button store.Button) error {
	told := store.Content{Footer: fmt.Sprintf("💻 %s pressed %s in the dashboard", by.Name, button.Label)}
	return errors.Join(
		s.core.Announce(ctx, message.agent.Key("pressed/"+rand.Text()), message.ChannelID, told),
		s.opts.Store.AddAuditEntry(ctx, store.AuditEntry{
			AgentID: message.agent.ID, At: time.Now(), Kind: "button", Summary: fmt.Sprintf("Press %s under message %d", button.Label, message.ID),
			Requester: store.Requester{ID: by.ID, Name: by.Name, Origin: store.FromAPI},
		}))
}
