package discord

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func dot(t *testing.T) []byte {
	t.Helper()
	var picture bytes.Buffer
	require.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	return picture.Bytes()
}

func TestReplyCarriesWhatItQuotes(t *testing.T) {
	w := recording(t)
	owner, other := w.Owner(), w.AddBot("other")
	w.awaitReaction(owner.Say("scribe", "hello"), "✅")
	w.asked()
	answer := w.BotMessages("scribe")[0]
	require.Contains(t, answer.Content, "\n-# ")

	for text, original := range map[string]simdiscord.Message{
		owner.Name + " in #scribe: hello":    answer,
		"in a container":                     other.Say("scribe", "in a container", simdiscord.ComponentsV2()),
		"Build failed\non main":              other.Say("scribe", "on main", simdiscord.AsEmbed("Build failed")),
		"for @" + owner.Name + "\n-# theirs": other.Say("scribe", "for "+owner.Mention()+"\n-# theirs"),
	} {
		owner.Say("scribe", "why?", simdiscord.ReplyWithoutPing(original))
		require.Equal(t, []store.Part{{Kind: store.Quote, From: original.Author, Text: text}}, w.asked().Parts)
	}
}

func TestForwardAndLongPasteArriveWhole(t *testing.T) {
	w := recording(t)
	owner := w.Owner()
	picture := dot(t)
	original := owner.Say("general", "look, "+owner.Mention(), withFile("dot.png", string(picture)))
	owner.Say("scribe", "", simdiscord.Forward(original))
	prompt := w.asked()
	require.Len(t, prompt.Parts, 2)
	require.Equal(t, store.Part{Kind: store.Forward, Text: "look, @" + owner.Name + "\n[file: dot.png]"}, prompt.Parts[0])
	require.Len(t, prompt.Images, 1)
	require.Equal(t, picture, prompt.Images[0].Data)

	paste := strings.Repeat("0123456789", 30_000)
	owner.Say("scribe", "", withFile("message.txt", paste))
	prompt = w.asked()
	require.Len(t, prompt.Parts, 1)
	saved, err := os.ReadFile(filepath.Join(w.root, "scribe", prompt.Parts[0].Path))
	require.NoError(t, err)
	require.True(t, paste == string(saved), "the file was cut")
	require.True(t, paste == prompt.Parts[0].Text, "the text was cut")
}

func TestAttachmentIsFetchedOnReceipt(t *testing.T) {
	w := recording(t)
	holding := w.hold()
	w.awaitReaction(w.Owner().Say("scribe", "read it", withFile("notes.txt", "content")), "👀", "⏳")
	w.Advance(25 * time.Hour)
	w.Owner().Delete(holding)
	saved, err := os.ReadFile(filepath.Join(w.root, "scribe", w.asked().Parts[0].Path))
	require.NoError(t, err)
	require.Equal(t, "content", string(saved))
}

func TestWhatIsLeftOutIsNamedToBoth(t *testing.T) {
	w := newRecorder(t)
	configure := w.configure
	w.configure = func(opts *orchestrator.Options) {
		configure(opts)
		w.bot.stallLimit = time.Second
	}
	w.open()
	w.Fail(simdiscord.Fault{Contains: "missing.txt", Status: 404})
	w.Fail(simdiscord.Fault{Contains: "stalled.txt", Kind: simdiscord.Stall})
	for name, option := range map[string]simdiscord.SayOption{
		"a voice message":     simdiscord.Voice([]byte("OggS"), time.Second),
		"the sticker `wave`":  simdiscord.Sticker("wave"),
		"the poll `Ship it?`": simdiscord.Poll("Ship it?"),
		"the whole message":   simdiscord.WithFiles(),
		"`missing.txt`":       withFile("missing.txt", "x"),
		"`stalled.txt`":       withFile("stalled.txt", "x"),
		"`huge.bin`":          withFile("huge.bin", strings.Repeat("x", 11<<20)),
	} {
		message := w.Owner().Say("scribe", "", option)
		parts := w.asked().Parts
		require.Len(t, parts, 1, name)
		require.Equal(t, store.LeftOut, parts[0].Kind, name)
		require.Contains(t, parts[0].Text, name)
		w.awaitReaction(message, "✅")
		require.Contains(t, w.said("scribe"), "⚠️ Left out: "+parts[0].Text)
	}
	require.Zero(t, w.requestsWith("voice-message"))
}

func TestMentionsBecomeNames(t *testing.T) {
	w := recording(t)
	role, channel := w.AddRole("team"), w.AddChannel("plans")
	w.Owner().Say("scribe", w.AddMember("member").Mention()+" <@&"+role+"> <#"+channel.ID+">")
	require.Equal(t, "@member @team #plans", w.asked().Text)
}
