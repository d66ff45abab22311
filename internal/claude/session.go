package claude

import "slices"

// MemoryFolder is where in a workspace the CLI keeps what an agent remembers.
const MemoryFolder = configFolder + "/projects/-workspace/memory"

// sessionFlags make the CLI record its work under the id session.
func (l Launch) sessionFlags(session string) []string {
	switch {
	case l.Session == "":
		return []string{"--session-id=" + session}
	case !l.Fork:
		return []string{"--resume=" + session}
	}
	flags := []string{"--resume=" + l.Session, "--fork-session", "--session-id=" + session}
	if l.ForkAt != "" {
		flags = append(flags, "--resume-session-at="+l.ForkAt)
	}
	return flags
}

// isPosition reports whether a fork can end at the event. As it resumes, the CLI drops
// calls that have no result, and thoughts that led to nothing.
func (e event) isPosition() bool {
	if e.Parent != "" || e.UUID == "" || len(e.UUID) > maxIDBytes || e.Message.Model == syntheticModel {
		return false
	}
	return slices.ContainsFunc(e.Message.Content, func(b block) bool {
		return e.Type == "assistant" && b.Type == "text" || e.Type == "user" && b.ToolUseID != ""
	})
}
