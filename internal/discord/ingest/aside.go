package ingest

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/store"
)

// An aside is a message that is addressed only to other people. Its text is not stored, and asideMark on it is what makes it one.
const (
	asideMark = "💬"
	asideHint = asideMark + " marks talk to another person, which the agent does not get: a message that begins with their @name, " +
		"or a reply that pings them. If this was for the agent, edit it to mention me. I say this once."

	// asidesFact lists an agent's latest asides as "channel/message", to look for their edits after a gap.
	asidesFact  = "asides"
	maxAsides   = 20
	maxAsideAge = 7 * 24 * time.Hour
)

var (
	// addressee matches a mention that opens a text, perhaps after a greeting. "@ana's branch" addresses nobody.
	addressee = regexp.MustCompile(`(?i)^\s*(?:(?:hey|hi|hello|thanks|thank you|thx|cc|fyi)[\s,:!]*)?<@!?(\d+)>(?:$|[^'’])`)
	// groupMention may include the bot, whose own role Discord suggests beside its name.
	groupMention = regexp.MustCompile(`<@&\d+>|@everyone|@here`)
)

func (r *Receiver) isAside(m client.Message) bool {
	return r.opensWithAnother(m) || pingsRepliedPerson(m) && !r.addressesBot(m)
}

func (r *Receiver) opensWithAnother(m client.Message) bool {
	match := addressee.FindStringSubmatch(m.Content)
	return match != nil && match[1] != m.Author.ID && !r.addressesBot(m)
}

func (r *Receiver) addressesBot(m client.Message) bool {
	return groupMention.MatchString(m.Content) || slices.ContainsFunc(m.Mentions, func(user client.Mention) bool { return r.Client.IsSelf(user.User) })
}

// pingsRepliedPerson leaves out replies to bots and webhooks, whose alerts people hand to the agent.
func pingsRepliedPerson(m client.Message) bool {
	if !m.IsReply() || m.Referenced == nil || !isFromPerson(*m.Referenced) || m.Referenced.Author.ID == m.Author.ID {
		return false
	}
	return slices.ContainsFunc(m.Mentions, func(user client.Mention) bool { return user.ID == m.Referenced.Author.ID })
}

// markAside shows an author who may use the agent that it does not get the message.
func (r *Receiver) markAside(ctx context.Context, agent store.Agent, m client.Message) error {
	if r.Core.CheckAgent(r.person(m.Author, m.Member), agent) != nil {
		return nil
	}
	// History can bring a message again that was taken before an edit.
	if _, err := r.Queue.MessageFrom(ctx, m.ID); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if err := r.rememberAside(ctx, agent, m); err != nil {
		return err
	}
	if err := r.Core.Announce(ctx, "aside:"+m.Author.ID, m.ChannelID, store.Content{Text: asideHint, ReplyTo: m.ID}); err != nil {
		return err
	}
	// Reactions are slow, so they have a queue of their own, and hold up no message.
	r.enqueue("asides/"+agent.Name, "talk to another person was not marked", func(context.Context) error {
		return client.Ignore(r.Client.React(r.fetching, m.ChannelID, m.ID, asideMark), discordgo.ErrCodeUnknownMessage)
	})
	return nil
}

// rememberAside needs the agent's feed locked.
func (r *Receiver) rememberAside(ctx context.Context, agent store.Agent, m client.Message) error {
	list, err := r.Core.Fact(ctx, agent.Key(asidesFact))
	asides, aside := strings.Fields(list), m.ChannelID+"/"+m.ID
	if err != nil || slices.Contains(asides, aside) {
		return err
	}
	asides = append(asides, aside)
	return r.Core.SetFact(ctx, agent.Key(asidesFact), strings.Join(asides[max(0, len(asides)-maxAsides):], " "))
}

// recentAsides returns the ids of an agent's latest asides, by channel.
func (r *Receiver) recentAsides(ctx context.Context, agent store.Agent) (map[string][]string, error) {
	list, err := r.Core.Fact(ctx, agent.Key(asidesFact))
	byChannel, oldest := map[string][]string{}, client.IDAt(time.Now().Add(-maxAsideAge))
	for aside := range strings.FieldsSeq(list) {
		if channelID, id, _ := strings.Cut(aside, "/"); client.CompareIDs(id, oldest) > 0 {
			byChannel[channelID] = append(byChannel[channelID], id)
		}
	}
	return byChannel, err
}

func hasAsideMark(m client.Message) bool {
	return slices.ContainsFunc(m.Reactions, func(reaction discordgo.MessageReactions) bool {
		return reaction.Me && reaction.Emoji != nil && reaction.Emoji.Name == asideMark
	})
}

// takeFormerAside submits an aside that an edit has addressed to the agent. Other messages that are not stored stay so.
func (r *Receiver) takeFormerAside(ctx context.Context, agent store.Agent, channel client.Channel, m client.Message) error {
	if m.Edited.IsZero() || r.isAside(m) {
		return nil
	}
	if _, err := r.Queue.MessageFrom(ctx, m.ID); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	current, err := r.fetchMessage(r.fetching, m.ChannelID, m.ID) // an event has no reactions
	if err != nil || !hasAsideMark(current) {
		return client.Ignore(err, discordgo.ErrCodeUnknownMessage)
	}
	m.Timestamp = m.Edited
	if err := r.submit(ctx, agent, channel, m); err != nil {
		return err
	}
	return client.Ignore(r.Client.Unreact(r.fetching, m.ChannelID, m.ID, asideMark), discordgo.ErrCodeUnknownMessage)
}
