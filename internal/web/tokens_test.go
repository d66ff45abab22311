package web

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/internal/web/tokens"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

type fixedNames map[string]string

func (n fixedNames) ChannelName(id string) string { return n["#"+id] }
func (n fixedNames) RoleName(id string) string    { return n["&"+id] }

func TestTextsComeWithTokensAndMentionsWithNames(t *testing.T) {
	withFixture(t, func(context.Context, string, orchestrator.Host) string { return "**<@1><@&2><#3>**" }, func(t *testing.T, f fixture) {
		f.opts.ChatNames = fixedNames{"&2": "leads", "#3": "shop"}
		for _, name := range []string{"Former name", "Ada"} {
			assert.NoError(t, f.opts.Store.AddMessage(t.Context(), &store.Message{
				AgentID: 2, SourceID: name, Author: store.Person{ID: "1", Name: name}, State: store.Answered,
			}, store.Reply{}, nil))
		}
		f.say("one", "one", "*as typed*")

		entry := read[api.Page[api.Entry]](f, "/messages").Items[0]
		assert.Equal(t, "**<@1><@&2><#3>**", entry.Said)
		assert.Equal(t, []tokens.Node{{Type: tokens.Text, Text: "*as typed*"}}, entry.TextTokens)
		assert.Equal(t, []tokens.Node{{Type: tokens.Paragraph, Children: []tokens.Node{{Type: tokens.Strong, Children: []tokens.Node{
			{Type: tokens.Person, Text: "Ada"}, {Type: tokens.Role, Text: "leads"}, {Type: tokens.Channel, Text: "shop"},
		}}}}}, entry.SaidTokens)
		assert.Equal(t, "See #shop or the channel 4.", f.plain(notice.New("See %s or %s.", notice.Channel("3"), notice.Channel("4"))))
	})
}
