package profiles

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMistypedModelGetsASuggestionAndOtherNamesPass(t *testing.T) {
	for typed, meant := range map[string]string{
		"opsu": "opus", "Sonet": "sonnet", "hiaku": "haiku", "opuss[1m]": "opus[1m]", "defaultt": "default", "claude-opsu-4-5": "claude-opus-4-5",
	} {
		assert.Equal(t, "Did you mean "+meant+"?", CheckModel(typed))
	}
	for _, name := range []string{
		"opus", "Opus", "sonnet[1m]", "opusplan", "best", "claude-opus-5-6", "claude-3-5-haiku-20241022", "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
		"gpt-5", "qwen3-coder:30b", "moonshotai/kimi-k2", "opus-4", "sonar", "plus", "fast", "local",
	} {
		assert.Empty(t, CheckModel(name), name)
	}
	for _, name := range []string{"", "--settings", "two words"} {
		assert.Contains(t, CheckModel(name), "full id", name)
	}
}

func TestAnUnknownModelMayCostMore(t *testing.T) {
	for pair, more := range map[[2]string]bool{
		{"opus", "sonnet"}: true, {"claude-opus-5", "sonnet"}: true, {"local", "opus"}: true, {"haiku", "local"}: true, {"fable", "default"}: true,
		{"haiku", "sonnet"}: false, {"sonnet", "claude-sonnet-5"}: false, {"opus", "default"}: false, {"local", "local"}: false,
	} {
		assert.Equal(t, more, MayCostMore(pair[0], pair[1]), pair)
	}
}
