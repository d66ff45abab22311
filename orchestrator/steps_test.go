package orchestrator

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/store"
)

func recordCall(r *record, input, result string) store.StepDetail {
	r.observe(Event{Kind: ToolStarted, ID: "1", Input: json.RawMessage(input)})
	r.observe(Event{Kind: ToolEnded, ID: "1", Result: result})
	return r.turn.unstored[len(r.turn.unstored)-1]
}

func TestWhatSecretFilesHoldIsNotKept(t *testing.T) {
	for input, result := range map[string]string{
		`{"file_path":"/workspace/.env"}`:                                     "KEY=hunter2",
		`{"file_path":"a/.npmrc","content":"hunter2"}`:                        "",
		`{"file_path":".env.local","old_string":"a","new_string":"hunter2"}`:  "hunter2",
		`{"command":"cat ~/.ssh/id_rsa"}`:                                     "hunter2",
		`{"command":"cat .env* | head"}`:                                      "hunter2",
		`{"command":"echo KEY=hunter2 >>.env"}`:                               "",
		`{"command":"grep -rn -C1 KEY ."}`:                                    "a.js:1:KEY\n./my-app/.env:2:KEY=hunter2\n./my-app/.env-3-B=hunter2",
		`{"command":"grep -r KEY ."}`:                                         "app-2-old/.env:KEY=hunter2\nmy app/.env:KEY=hunter2",
		`{"command":"grep -r -A1 KEY ."}`:                                     "./.env:KEY=1\n./.env-B=hunter2",
		`{"command":"git diff"}`:                                              "diff --git a/.env b/.env\n+KEY=hunter2\ndiff --git a/a b/a\n+b",
		`{"pattern":"KEY","glob":"*.env","output_mode":"content","path":"."}`: "KEY=hunter2",
	} {
		r := newRecord(nil)
		assert.True(t, recordCall(r, input, result).Withheld, input)
		assert.NotContains(t, fmt.Sprint(r.turn.unstored), "hunter2", input)
	}
	for _, input := range []string{`{"file_path":".env.example"}`, `{"command":"grep -r process.env src"}`, `{"file_path":".gitignore","content":".env"}`} {
		const shown = "Cannot read .env: denied\n.env-old\na.js:1:load('.env')"
		detail := recordCall(newRecord(nil), input, shown)
		assert.False(t, detail.Withheld, input)
		assert.Equal(t, shown, detail.Result)
	}
}

func TestALongTextIsMaskedBeforeItLosesItsMiddle(t *testing.T) {
	const token = "sk-0123456789abcdefghijklmnop"
	secrets := &secret.Set{}
	secrets.Add("KEY", token)
	long := strings.Repeat("x", maxStepResult/2-10) + token + strings.Repeat("é", maxStepInput) + "the error"
	detail := recordCall(newRecord(secrets), fmt.Sprintf(`{"content":%q,"file_path":"a.md"}`, long), long)
	assert.True(t, detail.InputCut && detail.ResultCut)
	assert.NotContains(t, fmt.Sprint(detail), "sk-0")
	assert.Regexp(t, `(?s)^x+.*bytes left out.*the error$`, detail.Result)
	assert.Equal(t, store.Field{Name: "file_path", Text: "a.md"}, detail.Input[1])
}

func TestDetailsAreBoundedAndLeaveMemoryOnceStored(t *testing.T) {
	r, result := newRecord(nil), strings.Repeat("x", maxStepResult)
	var last store.StepDetail
	for range 2000 {
		last = recordCall(r, "{}", result)
	}
	assert.True(t, last.ResultCut)
	assert.Less(t, r.detailBytes, maxDetails+1<<20)

	stored := r.current()
	recordCall(r, "{}", "later")
	r.forgetStored(stored)
	require.Len(t, r.turn.unstored, 2)
	assert.Equal(t, "later", r.turn.unstored[1].Result)
}
