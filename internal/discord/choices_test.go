package discord

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestClicksPicksAndFormsReachTheirHandler(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	release := make(chan struct{})
	w.plugins = []orchestrator.Plugin{{Buttons: map[string]orchestrator.ButtonHandler{
		"quiet": func(context.Context, orchestrator.Click) (notice.Notice, error) { return notice.Notice{}, nil },
		"echo": func(_ context.Context, c orchestrator.Click) (notice.Notice, error) {
			return notice.Markdown(fmt.Sprint(c.Argument, c.Input)), nil
		},
		"slow": func(ctx context.Context, _ orchestrator.Click) (notice.Notice, error) {
			select {
			case <-release:
			case <-ctx.Done():
			}
			return notice.Notice{}, orchestrator.Problem("Too late.")
		},
	}}}
	w.start()
	w.awaitLog("msg=ready")
	longAction := strings.Repeat("|", 85)
	bot, post := w.newBot(), orchestrator.Post{Key: "k", ChannelID: w.AddChannel("desk").ID, Content: store.Content{
		Text: "Which?",
		Menu: &store.Menu{Action: "echo:menu", Many: true, Items: []store.MenuItem{{Label: " "}, {Label: "b"}, {Label: "c", Detail: strings.Repeat("d", 200)}}},
		Buttons: []store.Button{
			{Label: "Quiet", Action: "quiet:"}, {Label: strings.Repeat("Twin", 30), Action: "quiet:"}, {Label: "Slow", Action: "slow:"}, {Label: "Old", Action: "gone:1"},
			{Label: "Type", Action: "echo:form", AsksFor: "Your answer"}, {Label: "Long", Action: "echo:" + longAction, AsksFor: "Your answer"},
		},
	}}
	var err error
	post.ID, err = bot.Put(t.Context(), post)
	require.NoError(t, err)
	shown, owner := w.Message(post.ID), w.Owner()
	privateReply := func(to *simdiscord.Interaction) string {
		response := w.response(to)
		reply := response.Message
		if response.Callback == simdiscord.CallbackDeferUpdate { // as on a busy machine
			w.await(func() bool { return len(to.Response().FollowUps) > 0 })
			reply = to.Response().FollowUps[0]
		}
		require.True(t, reply.Ephemeral)
		return reply.Content
	}

	require.Equal(t, simdiscord.CallbackDeferUpdate, w.response(owner.Click(shown, "Quiet")).Callback)
	require.Equal(t, "menu[1 2]", privateReply(owner.Select(shown, "b", "c")))
	require.Contains(t, privateReply(owner.Click(shown, "Old")), "stale")
	require.Contains(t, privateReply(w.AddMember("stranger").Click(shown, "Type")), "do not have access")
	form := owner.Click(shown, "Type")
	w.response(form)
	require.Equal(t, "form[neither]", privateReply(owner.Submit(form, map[string]string{"Your answer": "neither"})))
	form = owner.Click(shown, "Long")
	w.response(form)
	require.Equal(t, longAction+"[x]", privateReply(owner.Submit(form, map[string]string{"text": "x"})))

	slow := owner.Click(shown, "Slow")
	require.Equal(t, simdiscord.CallbackDeferUpdate, w.response(slow).Callback)
	close(release)
	w.await(func() bool { return len(slow.Response().FollowUps) > 0 })
	require.Equal(t, "Too late.", slow.Response().FollowUps[0].Content)
	require.True(t, slow.Response().FollowUps[0].Ephemeral)

	// Without its id, the nonce brings back the revision that still has its buttons.
	post.ID, post.Menu, post.Buttons = "", nil, nil
	_, err = bot.Put(t.Context(), post)
	require.NoError(t, err)
	require.Empty(t, append(w.Message(shown.ID).Buttons, w.Message(shown.ID).Selects...))
}

func TestOnlyThoseNamedArePingedAndOnlyOnCreation(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	w.options.GuildID = w.GuildID()
	d := postFixture{w, w.newBot(), w.AddChannel("desk").ID}
	role, member, stranger := w.AddRole("admins"), w.AddMember("member"), w.AddMember("stranger")
	w.MakeMentionable(role)

	post := d.post("key", "@everyone "+stranger.Mention())
	post.Ping = []string{"everyone", w.GuildID(), role, member.ID, member.ID, store.Owners}
	post.ID = d.put(post)
	post.Ping = []string{stranger.ID}
	d.put(post)
	require.ElementsMatch(t, []string{role, member.ID, w.Owner().ID}, w.Message(post.ID).Pinged)
	w.Owner().Delete(w.Message(post.ID))

	full := d.post("full", strings.Repeat("x", 1970))
	full.Ping, full.Footer = []string{member.ID, role}, strings.Repeat("footer", 9)
	shown := w.Message(d.put(full))
	require.Equal(t, []string{member.ID}, shown.Pinged)
	require.Contains(t, shown.Content, full.Text)
	w.Owner().Delete(shown)
}
