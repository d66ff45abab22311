// Package guard judges an agent's tool calls before they run.
package guard

import (
	"encoding/json"

	"github.com/disclaw/disclaw/profiles"
)

// PushKey is the Key of the need for `git push`.
const PushKey = "git-push"

// A Call is one use of a tool.
type Call struct {
	Tool  string
	Input json.RawMessage
	// Dir is the shell's working directory in the container; empty means the workspace.
	Dir string
}

// A Ruling with neither a Refusal nor Needs lets the call run.
type Ruling struct {
	Refusal string
	Needs   []Need
	Subject string
}

// A Need is one thing that an admin must agree to.
type Need struct {
	Key    string
	Covers string
}

// Judge rules on one call.
func Judge(profile *profiles.Profile, call Call) Ruling {
	return Ruling{Subject: call.Tool + " " + string(call.Input)}
}
