package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/disclaw/disclaw/internal/operator/ask"
	"github.com/disclaw/disclaw/internal/operator/console"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/store"
)

var outcomeCodes = map[store.MessageState]int{store.Failed: console.ExitRunFailed, store.Refused: console.ExitRefused, store.Cancelled: console.ExitCancelled}

func askCommand() *cobra.Command {
	var request api.NewMessage
	var timeout time.Duration
	var whole bool
	cmd := &cobra.Command{
		Use:   "ask AGENT [TEXT]...",
		Short: "Send an agent a message, and print its answer",
		Long: "Queue a message like any other, wait, and print the answer. Both show in the agent's channel, whose\n" +
			"session they share. Standard input is the text if there is no TEXT, and takes the place of a \"-\".\n" +
			"The bot must be running; Discord need not be. Ctrl-C cancels the message.\n\n" +
			"Exit codes: 0 answered, 1 error, 2 failed, 3 refused (by a budget, say), 4 stopped by someone,\n" +
			"124 timed out, 130 interrupted.",
		Example: "  disclaw ask scout \"What is new today?\"\n" +
			"  git diff | disclaw ask reviewer --new --timeout 10m \"Review this change:\" -\n" +
			"  docker compose exec -T disclaw disclaw ask scout --timeout 10m --json < question.txt",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || strings.TrimSpace(args[0]) == "" {
				return errors.New("name an agent and give it a text, as in `disclaw ask scout \"Hello\"`")
			}
			return nil
		},
		ValidArgsFunction: completeAgent,
	}
	cmd.Flags().BoolVar(&request.NewSession, "new", false, "start a fresh session, which the channel then goes on with")
	cmd.Flags().BoolVar(&whole, "all", false, "print all that the agent said, also before a tool call or a stop")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "cancel the message after this `DURATION`, such as 90s or 10m")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if timeout < 0 {
			return errors.New("--timeout cannot be negative; 0 is no limit")
		} else if timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, timeout, console.ExitError{Code: console.ExitTimeout, Reason: "there was no answer within " + timeout.String()})
			defer cancel()
		}
		var err error
		if request.Text, err = console.ReadInterruptibly(ctx, func() (string, error) {
			return ask.ReadText(args[1:], cmd.InOrStdin(), func(warning string) { note(cmd, "%s", warning) })
		}); err != nil {
			return err
		}
		client := ask.Client{
			Connect: connect,
			WithClient: func(ctx context.Context, use func(*api.Client, bool) error) error {
				return withClient(ctx, cmd, use)
			},
			OnWait: func(reason string) { note(cmd, "Waiting: %s", reason) },
		}
		message, err := client.Run(ctx, args[0], request)
		text := message.Answer
		if whole {
			text = message.Said
		}
		if message.State == store.Answered || text != "" || wantsJSON(cmd) && message.ID != 0 && (err == nil || ctx.Err() != nil) {
			err = errors.Join(err, printResult(cmd, message, strings.TrimSuffix(text, "\n")))
		}
		if err == nil && message.State != store.Answered {
			return console.ExitError{Code: outcomeCodes[message.State], Reason: message.Cause}
		}
		return err
	}
	return withJSON(cmd)
}
