//go:build slow

package dashboard_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

const unhurried = "user_messages_per_minute: 0\nclaude_timeout_seconds: 600\n"

// newLink returns what `disclaw dashboard` prints.
func newLink(f *harness.Fixture) string {
	f.T.Helper()
	command := f.Launch([]string{"dashboard"})
	require.Zero(f.T, command.Wait())
	return command.Output()
}

// serve starts the bot and logs a browser in.
func serve(t *testing.T, options harness.Options) (*harness.Fixture, *browser) {
	t.Parallel()
	options.NoRateLimits, options.Settings = true, unhurried+options.Settings
	f := harness.NewFixture(t, options)
	f.Serve()
	b := openBrowser(t, newLink(f))
	b.see("h1", "Overview")
	return f, b
}

func awaitPost(f *harness.Fixture, channel, text string) {
	f.T.Helper()
	f.Await("a post with "+text, func() bool {
		return slices.ContainsFunc(f.Texts(channel), func(post string) bool { return strings.Contains(post, text) })
	})
}

func (b *browser) awaitLoaded() {
	b.t.Helper()
	b.seeNo(".pending, [aria-busy]", "")
}

// requireFitsAPhone looks at the page at a width of 360. A diff's lines may be low, since a tap on one only opens an empty box.
func (b *browser) requireFitsAPhone() {
	b.t.Helper()
	b.awaitLoaded()
	b.resize(360, 740)
	defer b.resize(1280, 800)
	page := eval[string](b, "location.hash")
	require.Equal(b.t, 360, eval[int](b, "document.documentElement.scrollWidth"), "the width of %s", page)
	require.Empty(b.t, eval[[]string](b, `[...document.querySelectorAll('main *')]
		.filter((e) => !e.closest('.line, .scrolls') && e.getBoundingClientRect().right > 360).map((e) => e.outerHTML.slice(0, 80))`), "cut off in %s", page)
	require.Empty(b.t, eval[[]string](b, `[...document.querySelectorAll('button:not(.numbers), select, summary, label, nav a, .row')]
		.filter((e) => e.checkVisibility() && e.getBoundingClientRect().height < 43.5).map((e) => e.outerHTML.slice(0, 80))`), "too small for a finger in %s", page)
}
