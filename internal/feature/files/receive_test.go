package files

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var scout = store.Agent{ID: 1, Name: "scout"}

// newService returns a Service without an orchestrator, and the folder of its one agent.
func newService(t *testing.T) (*Service, string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), scout.Name)
	require.NoError(t, os.Mkdir(dir, 0o755))
	root, err := workspace.Open(filepath.Dir(dir))
	require.NoError(t, err)
	db := simcore.Store(t)
	require.NoError(t, db.AddAgent(t.Context(), &store.Agent{Name: scout.Name}))
	core := simcore.New(t, orchestrator.Options{Store: db, Workspaces: root, Chat: &simcore.Chat{}})
	return &Service{orch: core, opts: Options{Store: db, Workspaces: root, Log: slog.New(slog.DiscardHandler)}, inboxBytes: inboxBytes}, dir
}

func attach(name, content string) orchestrator.Attachment {
	return orchestrator.Attachment{Name: name, Size: 1, Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(content)), nil
	}}
}

func partsOf(t *testing.T, s *Service, attachments ...orchestrator.Attachment) []store.Part {
	t.Helper()
	message := orchestrator.Message{Attachments: attachments}
	require.Zero(t, s.receive(t.Context(), scout, &message), "the message goes on")
	require.Len(t, message.Parts, len(attachments))
	return message.Parts
}

func TestAttachmentsGoWithAWithdrawnMessage(t *testing.T) {
	s, dir := newService(t)
	kept := partsOf(t, s, attach("kept.txt", "x"))
	s.discardWithdrawn(t.Context(), store.Message{State: store.Cancelled, Parts: kept})
	withdrawn := partsOf(t, s, attach("secret.txt", "x"))
	s.discardWithdrawn(t.Context(), store.Message{State: store.Cancelled})
	assert.NoFileExists(t, filepath.Join(dir, withdrawn[0].Path))
	assert.FileExists(t, filepath.Join(dir, kept[0].Path))
}

func TestWhatIsLeftOutIsNamedAndTheRestArrives(t *testing.T) {
	s, dir := newService(t)
	full := strings.Repeat("x", maxFileBytes)
	parts := partsOf(t, s,
		orchestrator.Attachment{Name: "honest.zip", Size: maxFileBytes + 1},
		attach("same.txt", full), attach("same.txt", ""), attach("liar.zip", full+"x"),
		orchestrator.Attachment{Name: "`@everyone", Open: func(context.Context) (io.ReadCloser, error) { return nil, errors.New("404 from a secret link") }},
		attach("fifth.txt", ""),
	)
	for at, text := range map[int]string{
		0: "`honest.zip`, because it is larger than 10 MB. Split or compress it.",
		3: "`liar.zip`, because it is larger than 10 MB. Split or compress it.",
		4: "`ˋ@everyone`, because it could not be downloaded. Send it again.",
		5: "`fifth.txt`, because a message can bring 4 files. Send this one in another.",
	} {
		assert.Equal(t, store.Part{Kind: store.LeftOut, Text: text}, parts[at])
	}
	for at, size := range map[int]int64{1: maxFileBytes, 2: 0} {
		require.Regexp(t, `^\.disclaw-inbox/\w{8}-same\.txt$`, parts[at].Path)
		assert.Empty(t, parts[at].Text)
		info, err := os.Stat(filepath.Join(dir, parts[at].Path))
		require.NoError(t, err)
		assert.Equal(t, size, info.Size())
	}
	saved, _ := os.ReadDir(filepath.Join(dir, workspace.Inbox))
	assert.Len(t, saved, 2)

	require.NoError(t, os.RemoveAll(dir))
	assert.Contains(t, partsOf(t, s, attach("a.txt", "a"))[0].Text, "`a.txt`, because it could not be saved.")
}

func TestStalledDownloadsShareOneDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newService(t)
		began := time.Now()
		parts := partsOf(t, s,
			orchestrator.Attachment{Name: "unanswered", Open: func(ctx context.Context) (io.ReadCloser, error) {
				<-ctx.Done()
				return nil, ctx.Err()
			}},
			orchestrator.Attachment{Name: "silent", Open: func(context.Context) (io.ReadCloser, error) {
				body, _ := io.Pipe()
				return body, nil
			}},
			attach("quick", "a"),
		)
		assert.Equal(t, fetchTimeout, time.Since(began))
		assert.Contains(t, parts[0].Text, "more than 30 seconds")
		assert.Contains(t, parts[1].Text, "more than 30 seconds")
		assert.Equal(t, store.Attached, parts[2].Kind)
	})
}

func TestPastesShareOneLimit(t *testing.T) {
	s, dir := newService(t)
	paste := strings.Repeat("世", 100<<10)
	parts := partsOf(t, s, attach("message.txt", paste), attach("message.txt", paste))
	assert.True(t, parts[0].Text == paste, "300 KB arrive whole")
	assert.True(t, parts[1].Text == strings.Repeat("世", 20<<10/3)+pasteTruncated, "the second is cut between characters")
	saved, err := os.ReadFile(filepath.Join(dir, parts[1].Path))
	require.NoError(t, err)
	assert.True(t, string(saved) == paste, "the file is whole")
}

func TestAPasteIsReadOrThePersonIsToldWhyNot(t *testing.T) {
	s, _ := newService(t)
	text := strings.Repeat("only ASCII\n", 100) + "“Grüße” for 5 €"
	for saved, cause := range map[encoding.Encoding]string{
		unicode.UTF8: "", unicode.UTF8BOM: "",
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM):    "",
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM):       "",
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM): "UTF-16 without a byte order mark",
		charmap.Windows1252: "Windows-1252",
	} {
		data, err := saved.NewEncoder().String(text)
		require.NoError(t, err)
		message := orchestrator.Message{Attachments: []orchestrator.Attachment{attach("message.txt", data)}}
		require.NoError(t, s.receive(t.Context(), scout, &message))
		parts := message.Parts
		if cause == "" {
			require.Len(t, parts, 1, saved)
			assert.Equal(t, text, parts[0].Text, saved)
			continue
		}
		require.Len(t, parts, 2, saved)
		assert.Equal(t, store.LeftOut, parts[0].Kind)
		assert.Contains(t, parts[0].Text, cause)
		assert.Contains(t, parts[0].Text, "save it as UTF-8")
		assert.Equal(t, store.Attached, parts[1].Kind, "the agent still gets the file")
		assert.Empty(t, parts[1].Text)
	}
}

func TestNamesAreSafeEverywhere(t *testing.T) {
	for name, want := range map[string]string{
		"../../CLAUDE.md": "CLAUDE.md", `C:\a\b.txt`: "b.txt", "": "file", "..": "file", "a.txt. .": "a.txt._",
		`a<>:"|?*$(x).png`: "a_________x_.png", "a\x00\n\u202e\xff.exe": "a____.exe", "Gru\u0308ße 世界.pdf": "Grüße_世界.pdf",
		strings.Repeat("世", 200) + ".jpeg": strings.Repeat("世", 26) + ".jpeg",
		"a." + strings.Repeat("b", 300):    "a." + strings.Repeat("b", 78),
	} {
		assert.Equal(t, want, SafeName(name))
	}
	assert.Regexp(t, `^[a-z2-7]{8}-CON\.txt$`, inboxName("CON.txt"))
}
