package claude

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

const (
	// consentTime is longer than a person has to answer a question.
	consentTime = 11 * time.Minute
	// These are the CLI's own limits for a command.
	defaultCommandTime, maxCommandTime = 2 * time.Minute, 10 * time.Minute
)

const watchdogName = "disclaw_watchdog"

// watchdog is a bash function that waits in the background for the gateway's timer, and then ends
// the process group of the command's shell. It goes away once that shell has. It starts no program,
// which the receipt would name as cut off. Written into each command, it would be parsed by the CLI each time.
var watchdog = strings.Join([]string{
	`() { ( ( exec 3<>/dev/tcp/` + strings.Replace(wire.GatewayAddress, ":", "/", 1),
	`printf 'GET ` + gateway.TimerPath + `?for=%s HTTP/1.0\r\n\r\n' "$1" >&3`,
	`until read -rt 0.2 _ status _ <&3; do (($? > 128)) && kill -0 $$ || exit; done`,
	`[[ $status = 200 ]] && kill -0 $$ || exit`,
	`echo "Command timed out after $1"`,
	`trap '' TERM; kill -TERM -- -$$; read -rt 2 <> <(:); kill -KILL -- -$$ ) 2>/dev/null & ); }`,
}, "; ")

// withWatchdog moves a Bash call's time limit from the CLI, whose clock runs on while the gateway
// waits for a person, to the watchdog. The CLI's limit stays, lengthened, in case that is killed.
func (c toolCall) withWatchdog() json.RawMessage {
	var input struct{ Timeout float64 }
	limit := defaultCommandTime
	if json.Unmarshal(c.Input, &input) == nil && input.Timeout > 0 {
		limit = time.Duration(min(input.Timeout, float64(maxCommandTime.Milliseconds()))) * time.Millisecond
	}
	watched := withField(c.Input, "command", fmt.Sprintf("%s %s\n%s", watchdogName, limit, c.field("command")))
	return withField(watched, "timeout", (maxCommandTime + consentTime).Milliseconds())
}
