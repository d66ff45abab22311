package simdiscord_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/require"

	sim "github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func TestTheHandshakeRefusesAndContentNeedsItsIntent(t *testing.T) {
	b := start(t, sim.Options{NoMessageContent: true})
	b.identify("other", "513").closedWith(4004)
	b.identify(b.Token(), botIntents).closedWith(4014)
	b.identify(b.Token(), "-1").closedWith(4013)
	b.greet(`{"op":3,"d":{}}`).closedWith(4003)
	b.greet(`{"op":1,"d":"` + strings.Repeat("x", 4096) + `"}`).closedWith(4002)
	require.Equal(t, 3, b.Identifies())
	require.False(t, b.Connected())

	k := b.connect("513")
	b.Owner().Type("general")
	b.Owner().DM("unheard")
	b.Owner().Say("general", "hidden")
	require.Empty(t, k.event("MESSAGE_CREATE").at("content"))
	b.Owner().Say("general", "<@"+b.BotID()+"> shown")
	require.Contains(t, k.event("MESSAGE_CREATE").at("content"), "shown")
}

func TestOnlyAResumeReplays(t *testing.T) {
	b := start(t, sim.Options{})
	first := b.connect(botIntents)
	b.Disrupt(sim.Drop)
	b.Owner().Say("general", "missed")
	second := b.resume(first, "2")
	require.Equal(t, "missed", second.event("MESSAGE_CREATE").at("content"))
	second.event("RESUMED")

	require.NoError(t, second.conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(1000, "")))
	require.NoError(t, b.Await(b.ctx(), func() bool { return !b.Connected() }))
	require.Equal(t, false, b.resume(first, "4").op(9).at("d"))
	b.Owner().Say("general", "in history only")
	third := b.connect(botIntents)
	third.send(`{"op":1,"d":2}`)
	third.op(11)

	b.Disrupt(sim.CloseWith(4000))
	third.closedWith(4000)
	b.Advance(10 * time.Minute)
	b.resume(third, "2").op(9)
	require.Equal(t, 1, b.Resumes())
}

func TestDisruptions(t *testing.T) {
	b := start(t, sim.Options{})
	b.InsteadOfHello(sim.Reconnect)
	b.dial().op(7)
	b.BeforeReady(sim.HeartbeatAck)
	k := b.identify(b.Token(), botIntents)
	k.op(11)
	k.event("READY")
	k.event("GUILD_CREATE")
	b.CompressFrames(true)
	b.RepeatEvents(true)
	id := b.post(hello)
	require.Equal(t, id, k.event("MESSAGE_CREATE").at("id"))
	require.Equal(t, id, k.event("MESSAGE_CREATE").at("id"))
	require.True(t, k.binary)
	b.Disrupt(sim.Silence)
	b.post(hello)
	b.Disrupt(sim.CloseWith(4009))
	k.closedWith(4009)
}

func TestArrivingShapes(t *testing.T) {
	b := start(t, sim.Options{})
	k, owner := b.connect(botIntents), b.Owner()
	arrives := func(sim.Message) document { return k.event("MESSAGE_CREATE") }
	original := owner.Say("general", "original")
	require.NotNil(t, arrives(original).at("member", "roles"))
	require.Equal(t, "original", arrives(owner.Say("general", "", sim.Forward(original))).at("message_snapshots", 0, "message", "content"))
	require.Equal(t, 2.0, arrives(owner.Say("general", "", sim.Voice([]byte("ogg"), 2*time.Second))).at("attachments", 0, "duration_secs"))
	require.Equal(t, "message.txt", arrives(owner.Say("general", strings.Repeat("x", 4001))).at("attachments", 0, "filename"))
	require.Equal(t, "wave", arrives(owner.Say("general", "", sim.Sticker("wave"))).at("sticker_items", 0, "name"))
	require.Equal(t, "Lunch?", arrives(owner.Say("general", "", sim.Poll("Lunch?"))).at("poll", "question", "text"))
	hook := b.AddWebhook("hook")
	require.Equal(t, hook.ID, arrives(hook.Say("general", "x")).at("webhook_id"))
	card := b.AddBot("other").Say("general", "card", sim.ComponentsV2())
	require.Equal(t, true, arrives(card).at("author", "bot"))
	require.Equal(t, 17.0, arrives(owner.Say("general", "x", sim.ReplyTo(card))).at("referenced_message", "components", 0, "type"))
	b.Unfurl(original, "https://example.com")
	require.Nil(t, k.event("MESSAGE_UPDATE").at("edited_timestamp"))
	owner.Edit(original, "changed")
	require.NotNil(t, k.event("MESSAGE_UPDATE").at("edited_timestamp"))
	owner.Delete(original)
	require.Equal(t, original.ID, k.event("MESSAGE_DELETE").at("id"))
	require.Empty(t, b.Violations())
}

func (b *bot) register() {
	b.expect(200, "PUT", "/applications/"+b.BotID()+"/guilds/"+b.GuildID()+"/commands", `[{"name":"ask","description":"d",
		"default_member_permissions":"0","options":[{"type":3,"name":"who","description":"d","required":true,"autocomplete":true}]}]`)
}

func TestInteractionDeadlinesAndRegistration(t *testing.T) {
	b := start(t, sim.Options{})
	b.register()
	k, owner, args := b.connect("1"), b.Owner(), sim.Args{"who": "me"}
	b.refused(400, 50035, "PUT", "/applications/"+b.BotID()+"/guilds/"+b.GuildID()+"/commands", `[{"name":"Ask","description":"d"}]`)
	for want, in := range map[string]*sim.Interaction{
		"not registered": owner.Command("general", "other", nil),
		"needs":          owner.Command("general", "ask", nil),
		"does not take":  owner.Command("general", "ask", sim.Args{"who": 1}),
		"hidden":         b.AddMember("member").Command("general", "ask", args),
	} {
		_, err := in.Await(b.ctx())
		require.ErrorContains(t, err, want)
	}

	late := owner.Command("general", "ask", args)
	_, callback, _ := k.interaction()
	b.Advance(time.Minute)
	b.refused(404, 10062, "POST", callback, `{"type":5}`)
	_, err := late.Await(b.ctx())
	require.ErrorIs(t, err, sim.ErrNoResponse)

	deferred := owner.Command("general", "ask", args)
	d, callback, webhook := k.interaction()
	require.Equal(t, "me", d.at("data", "options", 0, "value"))
	b.refused(404, 10015, "POST", webhook, hello)
	b.refused(400, 50035, "POST", callback, `{"type":6}`)
	b.expect(204, "POST", callback, `{"type":5,"data":{"flags":64}}`)
	b.refused(400, 40060, "POST", callback, `{"type":5}`)
	b.expect(200, "PATCH", webhook+"/messages/@original", `{"content":"done","flags":0}`)
	r, err := deferred.Await(b.ctx())
	require.NoError(t, err)
	require.Equal(t, "done", r.Content)
	require.True(t, r.Ephemeral)
	require.Empty(t, b.expect(200, "GET", b.general+"/messages", "").at())
	b.Advance(15 * time.Minute)
	b.refused(401, 50027, "POST", webhook, hello)

	suggest := owner.Autocomplete("general", "ask", "who", nil)
	d, callback, _ = k.interaction()
	require.Empty(t, d.text("data", "options", 0, "value"))
	b.refused(400, 50035, "POST", callback, `{"type":8,"data":{}}`)
	b.expect(204, "POST", callback, `{"type":8,"data":{"choices":[{"name":"Me","value":"me"}]}}`)
	require.Equal(t, []sim.Choice{{Name: "Me", Value: "me"}}, suggest.Response().Choices)
}

func TestAButtonOpensAModalThatUpdatesItsMessage(t *testing.T) {
	b := start(t, sim.Options{})
	k, owner := b.connect("1"), b.Owner()
	id := b.post(`{"content":"?","components":[{"type":1,"components":[{"type":2,"style":1,"label":"Other","custom_id":"b"}]},
		{"type":1,"components":[{"type":3,"custom_id":"s","options":[{"label":"Red","value":"r"}]}]}]}`)
	owner.Select(b.Message(id), "Red")
	d, _, _ := k.interaction()
	require.Equal(t, "r", d.at("data", "values", 0))

	const modal = `{"type":9,"data":{"custom_id":"m","title":"t","components":[
		{"type":18,"label":"Why","component":{"type":4,"style":1,"custom_id":"why"}}]}}`
	click := owner.Click(b.Message(id), "Other")
	_, callback, _ := k.interaction()
	b.expect(204, "POST", callback, modal)
	owner.Submit(click, map[string]string{"Why": "because"})
	d, callback, _ = k.interaction()
	require.Equal(t, "because", d.at("data", "components", 0, "component", "value"))
	b.refused(400, 50035, "POST", callback, modal)
	b.expect(204, "POST", callback, `{"type":7,"data":{"components":[]}}`)
	require.Equal(t, "?", b.Message(id).Content)
	require.Empty(t, b.Message(id).Buttons)
}
