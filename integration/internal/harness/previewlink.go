package harness

import (
	"regexp"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

var address = regexp.MustCompile(`http://[^\s<>()]+`)

// PreviewLink runs /preview as a member, and returns the link that only they are shown.
func (f *Fixture) PreviewLink(member *simdiscord.Person, channel string) string {
	f.T.Helper()
	response, err := member.Command(channel, "preview", nil).Await(f.Context())
	require.NoError(f.T, err)
	require.True(f.T, response.Ephemeral, "everyone can read: %s", response.Content)
	require.Regexp(f.T, address, response.Content)
	return address.FindString(response.Content)
}
