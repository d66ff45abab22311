package render

import (
	"fmt"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/orchestrator"
)

var problems = map[int]orchestrator.Problem{
	discordgo.ErrCodeUnknownChannel:                      orchestrator.ErrChannelGone,
	discordgo.ErrCodeMaximumNumberOfGuildChannelsReached: "This server has as many channels as Discord allows. Delete one and try again.",
	discordgo.ErrCodeTooManyReactions:                    "That message has as many reactions as Discord allows.",
	client.CodeTooManyOverwrites:                         "A channel can list 1,000 users and roles. Grant access to a role in place of its users.",
	discordgo.ErrCodePerformedOperationOnArchivedThread:  "The thread is archived. Write in it to open it again.",
	discordgo.ErrCodeThreadIsLocked:                      "The thread is locked. Ask a moderator to unlock it.",
	client.CodeNeedsTwoFactor:                            "This server requires two-factor authentication. The bot's owner must switch it on for their own account.",
	client.CodeBlockedByAutoMod:                          "This server's AutoMod blocked the message. Exempt the bot's role under Server Settings, AutoMod.",
	client.CodeBlockedLink:                               "Discord blocked the message because of a link in it. Ask for the answer without links.",
}

// Explain wraps a Problem around an error that trying again cannot fix. needs are the
// permissions that the request took: Discord does not say which of them is missing.
func Explain(err error, needs int64) error {
	refusal, final := client.Refusal(err)
	// A rejected token stops the bot, and what waits must still be there once it is replaced.
	if !final || refusal.Status == http.StatusUnauthorized {
		return err
	}
	problem, known := problems[refusal.Code]
	switch {
	case known:
	case refusal.Code == discordgo.ErrCodeMissingAccess, refusal.Code == discordgo.ErrCodeMissingPermissions:
		problem = orchestrator.Problem(fmt.Sprintf("The bot lacks a permission here. Give its role these, in the server's and the channel's settings: %s.", client.PermissionNames(needs)))
	case refusal.Code == 0:
		return err // not Discord's own answer, but that of a proxy or a firewall, which may pass
	default:
		problem = orchestrator.Problem(fmt.Sprintf("Discord refused the request (code %d). The log has the details.", refusal.Code))
	}
	return fmt.Errorf("%w: %w", problem, err)
}
