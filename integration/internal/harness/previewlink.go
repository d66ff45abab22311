package harness

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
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

// OpenPreview follows the owner's link, and returns a way to get the preview's pages.
func (f *Fixture) OpenPreview(channel string) (get func(path string) string) {
	link, err := url.Parse(f.PreviewLink(f.Discord.Owner(), channel))
	require.NoError(f.T, err)
	jar, err := cookiejar.New(nil)
	require.NoError(f.T, err)
	client := &http.Client{Jar: jar, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort("127.0.0.1", link.Port()))
		},
	}}
	get = func(path string) string {
		request, err := http.NewRequestWithContext(f.Context(), http.MethodGet, "http://"+link.Host+path, nil)
		require.NoError(f.T, err)
		response, err := client.Do(request)
		require.NoError(f.T, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(f.T, err)
		return string(body)
	}
	get(link.RequestURI())
	return get
}
