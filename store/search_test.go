package store

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/fulltext"
)

func addSearchAgent(t *testing.T, s *Store, name string) Agent {
	agent := Agent{Name: name, ChannelID: name, State: AgentReady}
	require.NoError(t, s.AddAgent(t.Context(), &agent))
	return agent
}

func addText(t *testing.T, s *Store, agent Agent, state MessageState, text string) Message {
	message := Message{SourceID: rand.Text(), AgentID: agent.ID, State: state, Text: text, ShownReaction: "done"}
	require.NoError(t, s.AddMessage(t.Context(), &message, Reply{}, nil))
	return message
}

func indexAll(t *testing.T, s *Store) {
	for waiting := 1; waiting > 0; {
		var err error
		waiting, err = s.IndexMessages(t.Context())
		require.NoError(t, err)
	}
}

// found returns the texts of the messages that match.
func found(t *testing.T, s *Store, typed string) (texts []string) {
	indexAll(t, s)
	excerpts, err := s.Search(t.Context(), fulltext.Parse(typed), 0, Page{Size: 100})
	require.NoError(t, err, typed)
	for _, excerpt := range excerpts {
		texts = append(texts, excerpt.Text)
	}
	return texts
}

func TestWhateverIsTypedIsFoundAsTextAndMarked(t *testing.T) {
	s := open(t, newPath(t))
	agent := addSearchAgent(t, s, "scout")
	// For each text, what is typed and what is then marked.
	cases := map[string]map[string]string{
		"See internal/web/routes.go:12 first":   {"web/routes.go": "web/routes.go", "routes.go:12": "routes.go:12", "first inter": "internal|first", "rout*": "routes"},
		"getUserById calls parseHTTPHeader":     {"getuserbyid": "getUserById", "UserBy": "getUserById", "header": "parseHTTPHeader", "httpheader": "parseHTTPHeader"},
		`MAX_RETRY_COUNT in C:\temp\_old`:       {"retry_count": "RETRY_COUNT", `C:\temp\_old`: `C:\temp\_old`},
		"Don’t say \"this AND\nthat\" NEAR(me)": {"don't": "Don’t", `"this and that"`: "this AND that", "“say this”": `say "this`, `"say`: "say", "AND": "AND", "NEAR(": "NEAR", "-me ^say": "say|me"},
		"Café Straße Łódź re\u0301sume\u0301":   {"cafe": "Café", "CAFE\u0301": "Café", "strasse": "Straße", "lodz": "Łódź", "résumé": "re\u0301sume\u0301"},
		"请修复数据库连接的bug吧":                         {"数据库": "数据库", "连接": "连接", "库": "库", "bug": "bug", "的bug": "的bug", "修复　连接": "修复|连接"},
		"東京のサーバーがダウンした":                         {"東京": "東京", "サーバー": "サーバー", "ｻｰﾊﾞｰ": "サーバー", "ダウン": "ダウン"},
		"데이터베이스를 Привет ＡＢＣ 🚀 ⚠️":               {"베이스": "베이스", "ПРИВ": "Привет", "abc": "ＡＢＣ", "🚀": "🚀"},
	}
	for text := range cases {
		addText(t, s, agent, Answered, text)
	}
	for text, queries := range cases {
		for typed, want := range queries {
			assert.Equal(t, []string{text}, found(t, s, typed), typed)
			var marked []string
			for _, span := range fulltext.Parse(typed).Snippet(text) {
				if span.Match {
					marked = append(marked, span.Text)
				}
			}
			assert.Equal(t, want, strings.Join(marked, "|"), typed)
		}
	}
	for _, typed := range []string{
		"", `"`, `""`, "*", "(", "'", "?0", "\x00", "\xff", "·", "words:see", "{words}", "see OR cafe", "NOT", "routes/web", `"rout"`, "库据", "タウン", `"id httpheader"`, "'; DROP TABLE messages; --",
	} {
		assert.Empty(t, found(t, s, typed), typed)
	}
}

func TestTheIndexFollowsAMessageAndKeepsNoErasedWord(t *testing.T) {
	ctx, s := t.Context(), open(t, newPath(t))
	agent, doomed := addSearchAgent(t, s, "scout"), addSearchAgent(t, s, "other")
	// The index leaves out the start that a word shares with the one before, so the files are searched for its end.
	requireErased := func(word string) {
		t.Helper()
		require.NoError(t, s.exec(ctx, "PRAGMA wal_checkpoint(TRUNCATE)"))
		data, err := os.ReadFile(s.path)
		require.NoError(t, err)
		require.Zero(t, strings.Count(string(data), word[3:]), word)
		require.Empty(t, found(t, s, word))
	}

	message := addText(t, s, agent, Queued, "firstwording")
	require.Len(t, found(t, s, "firstwording"), 1)
	_, err := s.Edit(ctx, message.SourceID, "secondversion")
	require.NoError(t, err)
	requireErased("firstwording")
	require.NoError(t, s.AddToQueued(ctx, message.ID, Part{Kind: Addition, Text: "afterthought"}))
	require.Equal(t, []string{"secondversion"}, found(t, s, "afterthought"))

	message, _, err = s.Claim(ctx, time.Now(), nil)
	require.NoError(t, err)
	said := strings.Repeat(" ", chunkSize-4) + "acrosschunks"
	require.NoError(t, s.End(ctx, Ending{Transition: Answer, Message: message, Turn: TurnChange{To: Turn{Said: said}}}))
	require.Len(t, found(t, s, "acrosschunks secondversion"), 1)

	withdrawn := addText(t, s, agent, Queued, "withdrawnpassword")
	require.Len(t, found(t, s, "withdrawnpassword"), 1)
	require.NoError(t, s.CancelQueued(ctx, withdrawn, nil))
	requireErased("withdrawnpassword")

	for i := range 2 * indexBatch {
		addText(t, s, doomed, Answered, fmt.Sprintf("x%dconfidential %s", i, strings.Repeat("filler ", 100)))
	}
	require.Len(t, found(t, s, "x7confidential"), 1)
	require.NoError(t, s.EraseAgent(ctx, doomed))
	require.NoError(t, s.Scrub(ctx))
	requireErased("confidential")

	require.Len(t, found(t, s, "acrosschunks"), 1)
	removed, err := s.ExpireMessages(ctx, time.Now(), 10)
	require.NoError(t, err)
	require.Equal(t, 1, removed)
	requireErased("acrosschunks")
	require.NoError(t, s.checkIntegrity(ctx))
}

func TestWhatAReleaseStoredIsFound(t *testing.T) {
	path := filepath.Join(t.TempDir(), "disclaw.db")
	load(t, "testdata/schema-0011.sql", path)
	s := open(t, path)
	require.Equal(t, []string{"Message 202", "Message 201"}, found(t, s, "message"))
	require.Equal(t, []string{"Message 201"}, found(t, s, "answer"))
}

func TestMessagesAreFoundAfterEitherKindOfRestore(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	s := open(t, path)
	agent := addSearchAgent(t, s, "scout")
	addText(t, s, agent, Answered, "kept indexed")
	indexAll(t, s)
	addText(t, s, agent, Answered, "kept waiting")
	snapshot, want := snapshotOf(t, s), []string{"kept waiting", "kept indexed"}
	require.NoError(t, s.EraseAgent(ctx, agent))
	require.NoError(t, s.Close())
	require.NoError(t, restoreAgent(t, path, snapshot, agent.Name))
	require.Equal(t, want, found(t, open(t, path), "kept"))

	path = newPath(t)
	whole, err := BeginRestore(ctx, path)
	require.NoError(t, err)
	data, err := os.ReadFile(snapshot)
	require.NoError(t, err)
	_, err = whole.Stage(ctx, bytes.NewReader(data))
	require.NoError(t, errors.Join(err, whole.Commit(), whole.Close()))
	require.Equal(t, want, found(t, open(t, path), "kept"))
}
