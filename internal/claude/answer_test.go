package claude

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/internal/secret"
)

func TestALineThatIsCutInASecretShowsNoneOfIt(t *testing.T) {
	var secrets secret.Set
	secrets.Add("TOKEN", "tok-0123456789")
	indented := "run" + strings.Repeat(" ", 65) + "tok-0123456789"
	assert.Equal(t, "run …", secrets.MaskClipped(OneLine(indented, 20)))
}

func saying(uuid, text string, supersedes ...string) (e event) {
	e.Type, e.UUID, e.Supersedes, e.Message.Content = "assistant", uuid, supersedes, []block{{Type: "text", Text: text}}
	return e
}

func TestWhatTheCLITakesBackGoes(t *testing.T) {
	var piece event
	piece.Type, piece.Stream.Type, piece.Stream.Delta.Text = "stream_event", "content_block_delta", "ne"
	fallback := func(uuids ...string) event {
		return event{Type: "system", Subtype: "model_refusal_fallback", Retracted: uuids}
	}
	for want, events := range map[string][]event{
		"new":           {saying("1", "old"), piece, saying("2", "new", "1"), fallback("1")},
		"kept\n\nnew":   {saying("1", "kept"), saying("2", "old"), saying("3", "older"), saying("4", "new", "2", "3")},
		"a\n\nc\n\nnew": {saying("1", "a"), saying("2", "b"), saying("3", "c"), fallback("2", "unknown"), saying("4", "new")},
		"third":         {saying("1", "first"), saying("2", "second"), saying("3", "third"), fallback("1"), fallback("2")},
	} {
		var a answerText
		for _, e := range events {
			a.handle(e)
		}
		assert.Equal(t, want, a.text.String())
		assert.Equal(t, want, a.endTurn("the result"))
	}
}

func TestOnlyAProgressUpdateIsTakenFromThinking(t *testing.T) {
	for display, want := range map[string]string{"updates": "Hm.\n\nDone.", "summarized": "Done.", "": "Done."} {
		var a answerText
		thinking := event{Type: "assistant", ThinkingDisplay: display}
		thinking.Message.Content = []block{{Type: "thinking", Thinking: "Hm."}}
		a.handle(thinking)
		a.handle(saying("1", "Done."))
		assert.Equal(t, want, a.text.String())
		assert.Equal(t, "Done.", a.endTurn("Done."))
	}
}
