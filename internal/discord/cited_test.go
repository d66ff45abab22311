package discord

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// askAbout returns what the agent is told when the owner refers to a message in one of the three ways.
func (w *recorder) askAbout(kind store.PartKind, original simdiscord.Message) orchestrator.Prompt {
	w.t.Helper()
	switch owner := w.Owner(); kind {
	case store.Quote:
		owner.Say("scribe", "why?", simdiscord.ReplyWithoutPing(original))
	case store.Forward:
		owner.Say("scribe", "", simdiscord.Forward(original))
	default:
		owner.Say(owner.StartThreadFrom(original, "about").ID, "why?")
	}
	return w.asked()
}

var citedKinds = []store.PartKind{store.Quote, store.Forward, store.Opening}

func TestAllThatACitedMessageShowsReachesTheAgent(t *testing.T) {
	w := recording(t)
	alerts := w.AddWebhook("alerts")
	for fields, want := range map[string]string{
		`{"embeds": [{"type": "rich", "provider": {"name": "Monitor"}, "author": {"name": "prod", "url": "https://a.example"}, "title": "Disk full",
			"url": "https://b.example", "description": "On db1", "fields": [{"name": "Used", "value": "99%"}], "thumbnail": {"url": "https://c.example/t.png"},
			"video": {"url": "https://c.example/v.mp4"}, "footer": {"text": "v11"}, "timestamp": "2026-01-02T03:04:05Z"}, {"title": "Second"}]}`: "Monitor\n" +
			"prod https://a.example\nDisk full\nhttps://b.example\nOn db1\nUsed: 99%\n[thumbnail: https://c.example/t.png]\n[video: https://c.example/v.mp4]\n" +
			"v11 • 2026-01-02T03:04:05Z\nSecond",
		`{"components": [{"type": 17, "components": [{"type": 9, "components": [{"type": 10, "content": "Deploy?"}],
			"accessory": {"type": 11, "media": {"url": "https://c.example/t.png"}, "description": "logo"}}, {"type": 14},
			{"type": 1, "components": [{"type": 2, "label": "Logs", "emoji": {"name": "📜"}, "url": "https://d.example"}]},
			{"type": 1, "components": [{"type": 3, "placeholder": "Where", "options": [{"label": "EU", "value": "1", "description": "Paris"}]}]},
			{"type": 99, "value": true}]}]}`: "Deploy?\n[thumbnail: logo, https://c.example/t.png]\n[button: 📜 Logs, https://d.example]\n" +
			"[menu: Where]\n[option: EU, Paris]\n[a component that DisClaw cannot read]",
		`{"poll": {"question": {"text": "Ship?"}, "answers": [{"answer_id": 1, "poll_media": {"text": "Yes"}}, {"answer_id": 2, "poll_media": {"text": "No"}}],
			"results": {"answer_counts": [{"id": 2, "count": 3}]}}}`: "[poll: Ship?]\n[answer: Yes, votes: 0]\n[answer: No, votes: 3]",
		`{"type": 20, "interaction": {"name": "deploy", "user": {"username": "ann"}}}`:                                    "[answer to the command: deploy, used by ann]",
		`{"reactions": [{"emoji": {"name": "👍"}, "count": 2}, {"emoji": {"name": "✅"}, "count": 1, "me": true}]}`:         "[reaction: 👍 × 2]",
		`{"activity": {"type": 1}, "application": {"name": "Chess"}, "flags": 4, "embeds": [{"title": "is suppressed"}]}`: "[invitation to an activity: Chess]",
		`{"type": 7}`: "[a notice from Discord: someone joined the server]",
		`{"embeds": [{"title": "` + strings.Repeat("x", 30_000) + `"}]}`: strings.Repeat("x", 20_000-len("Alert\n")) +
			"\n[The rest is too long, and was left out. Say so if it matters.]",
	} {
		for _, kind := range citedKinds {
			parts := w.askAbout(kind, alerts.Say("scribe", "Alert", simdiscord.Fields(fields))).Parts
			require.Len(t, parts, 1)
			require.Equal(t, kind, parts[0].Kind)
			require.Equal(t, "Alert\n"+want, parts[0].Text)
			require.False(t, parts[0].ByPerson)
		}
	}
}

func TestPicturesOfACitedMessageAreShown(t *testing.T) {
	w := recording(t)
	other, screenshot := w.AddBot("other"), simdiscord.File{Name: "screen.png", Data: dot(t), AltText: "a graph"}
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a link that the sender chose was fetched") }))
	defer elsewhere.Close()
	media := fmt.Sprintf(`{"url": "%s/screen.png", "proxy_url": %q, "description": "a graph"}`, elsewhere.URL, w.Host(screenshot))
	for _, picture := range []simdiscord.SayOption{
		simdiscord.WithFiles(screenshot),
		simdiscord.Fields(`{"embeds": [{"image": ` + media + `}]}`),
		simdiscord.Fields(`{"components": [{"type": 12, "items": [{"description": "a graph", "media": ` + media + `}]}]}`),
	} {
		for _, kind := range citedKinds {
			prompt := w.askAbout(kind, other.Say("scribe", "Look", picture))
			require.Len(t, prompt.Parts, 2)
			require.Equal(t, "Look\n[file: screen.png, a graph]", prompt.Parts[0].Text)
			require.Equal(t, store.Part{Kind: store.Attached, Of: kind, Text: "Alt text: a graph", Path: prompt.Parts[1].Path}, prompt.Parts[1])
			require.Equal(t, []orchestrator.Image{{MediaType: "image/png", Data: screenshot.Data}}, prompt.Images)
		}
	}

	thread := w.Owner().StartThreadFrom(other.Say("scribe", "Look", simdiscord.WithFiles(screenshot)), "once").ID
	for _, pictures := range []int{1, 0} {
		w.Owner().Say(thread, "why?")
		require.Len(t, w.asked().Images, pictures)
	}

	bothAreTold := func(prompt orchestrator.Prompt, what string) {
		last := prompt.Parts[len(prompt.Parts)-1]
		require.Equal(t, store.LeftOut, last.Kind)
		require.Contains(t, last.Text, what)
		w.await(func() bool { return strings.Contains(fmt.Sprint(w.said("scribe")), "Left out: "+last.Text) })
	}
	unhosted := other.Say("scribe", "Look", simdiscord.Fields(`{"embeds": [{"image": {"url": "`+elsewhere.URL+`/graph.png"}}]}`))
	bothAreTold(w.askAbout(store.Quote, unhosted), "`graph.png`, because Discord has no copy")
	bothAreTold(w.askAbout(store.Quote, other.Say("scribe", "", simdiscord.Sticker("wave"))), "the sticker `wave`")
	w.Owner().Say("scribe", "mine first", simdiscord.ReplyWithoutPing(other.Say("scribe", "", withFile("fifth.txt", "x"))),
		simdiscord.WithFiles(screenshot, screenshot, screenshot, screenshot))
	bothAreTold(w.asked(), "`fifth.txt`, because a message can bring 4 files")
}

func TestOnlyAPersonsOwnWordsAndFilesCountAsTheirs(t *testing.T) {
	w, received := newRecorder(t), make(chan string, 8)
	w.received = func(_ context.Context, _ store.Agent, text string) { received <- text }
	w.open()
	owner := w.Owner()
	link := owner.Say("scribe", "https://a.example", simdiscord.Fields(`{"embeds": [{"type": "link", "description": "See https://b.example"}]}`))
	require.Equal(t, []store.Part{{Kind: store.LinkPreview, Text: "See https://b.example"}}, w.asked().Parts)
	require.Equal(t, []store.Part{
		{Kind: store.Quote, From: owner.Name, ByPerson: true, Text: "https://a.example"},
		{Kind: store.Quote, From: owner.Name, Text: "See https://b.example"},
	}, w.askAbout(store.Quote, link).Parts)

	for _, kind := range citedKinds {
		w.askAbout(kind, w.AddBot("other").Say("scribe", "", withFile("links.txt", "theirs")))
	}
	owner.Say("scribe", "", withFile("links.txt", "mine"))
	w.asked()
	require.Equal(t, "mine", <-received)
}

func TestAnEditThatChangesAttachmentsIsFollowed(t *testing.T) {
	w := recording(t)
	owner := w.Owner()
	told := func(text string) {
		w.await(func() bool { return strings.Contains(fmt.Sprint(w.said("scribe")), text) })
	}
	holding := owner.Say("scribe", "hold", withFile("seen.txt", "x"))
	w.asked()
	owner.ChangeFiles(holding, "seen.txt")
	told("The agent already has the file that you removed")

	waiting := owner.Say("scribe", "read", withFile("kept.txt", "x"), withFile("live.txt", "x"), withFile("in-gap.txt", "x"))
	w.awaitReaction(waiting, "👀", "⏳")
	owner.ChangeFiles(waiting, "live.txt", simdiscord.File{Name: "late.txt", Data: []byte("x")})
	told("Left out: `late.txt`, because an edit added it")
	w.whileDisconnected(func() {
		owner.ChangeFiles(waiting, "in-gap.txt")
		owner.Delete(holding)
	})
	parts := w.asked().Parts
	require.Len(t, parts, 1)
	require.Contains(t, parts[0].Path, "kept.txt")
	saved, err := filepath.Glob(filepath.Join(w.root, "scribe", filepath.Dir(parts[0].Path), "*.txt"))
	require.NoError(t, err)
	require.Len(t, saved, 2, "seen.txt and kept.txt")
}
