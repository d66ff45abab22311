package orchestrator_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func (r *fixture) failPosts(which func(orchestrator.Post) bool) {
	r.chat.set(func(c *fakeChat) { c.fails = which })
}

func hasFiles(post orchestrator.Post) bool { return len(post.Files) > 0 }

func TestAPostWhoseFileAlwaysFailsGoesWithoutItAndHoldsUpNothing(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		r.SetManagementChannel("#disclaw")
		r.failPosts(hasFiles)
		long, next := r.say("scout", strings.Repeat("word ", attachAfter)), r.say("scout", "next")
		r.pass(15 * time.Second)
		require.Equal(t, store.ReactionDone, r.chat.reactionOn(next))
		require.Contains(t, r.chat.in("#scout")[1].Footer, "Could not be attached: answer.md")
		require.Equal(t, "re: next", r.chat.texts("#scout")[2])
		require.Equal(t, "scout", r.AllStuck()[0].Agent)

		r.start()
		r.pass(5 * time.Minute)
		require.Equal(t, store.ReactionFailed, r.chat.reactionOn(long))
		require.Len(t, r.chat.texts("#scout"), 4)
		require.Contains(t, r.chat.texts("#scout")[3], "Part of the reply could not be posted")
		require.Empty(t, r.AllStuck())
		require.Regexp(t, "^⏳.*Posts in <##scout>.*gave up.*No longer stuck", strings.Join(r.chat.texts("#disclaw"), ""))
	})
}

func TestAFileThatFailsForAWhileArrivesInItsPlace(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		r.failPosts(hasFiles)
		long := r.say("scout", strings.Repeat("word ", attachAfter))
		r.say("scout", "next")
		r.pass(time.Minute)
		r.chat.set(func(c *fakeChat) { c.fails, c.down = nil, errors.New("503") })
		r.pass(time.Hour)
		r.chat.set(func(c *fakeChat) { c.down = nil })
		r.pass(time.Minute)
		posts := r.chat.in("#scout")
		require.Len(t, posts, 3)
		require.Len(t, posts[1].Files, 1)
		require.NotContains(t, posts[1].Footer, "not be attached")
		require.Equal(t, store.ReactionDone, r.chat.reactionOn(long))
	})
}

func TestATextThatAlwaysFailsComesAsAFile(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		r.failPosts(func(post orchestrator.Post) bool { return strings.Contains(post.Text, "odd") })
		r.say("scout", "one\fodd\ftwo")
		r.pass(10 * time.Minute)
		posts := r.chat.in("#scout")
		require.Equal(t, []string{"re: one", "odd", "two"}, []string{posts[0].Text, string(posts[1].Files[0].Data), posts[2].Text})
		require.Empty(t, r.AllStuck())
	})
}

func TestAnOutageOfNewPostsAloneLosesNothingAndShowsAsStuck(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		require.NoError(t, r.Revise(t.Context(), "older", "#scout", store.Content{Text: "0"}))
		r.pass(time.Second)
		r.failPosts(func(post orchestrator.Post) bool { return post.ID == "" })
		r.say("scout", "a\fb")
		r.pass(2 * time.Minute)
		require.True(t, r.AllStuck()[0].EndsByItself)
		for _, text := range "123456" {
			require.NoError(t, r.Revise(t.Context(), "older", "#scout", store.Content{Text: string(text)}))
			r.pass(5 * time.Minute)
		}
		require.False(t, r.AllStuck()[0].EndsByItself)

		r.failPosts(nil)
		r.pass(time.Minute)
		require.Equal(t, []string{"6", "re: a", "b"}, r.chat.texts("#scout"))
		require.Empty(t, r.AllStuck())
	})
}

func TestAReactionOrAnEditThatAlwaysFailsHoldsUpNothingAndEnds(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		require.NoError(t, r.Revise(t.Context(), "edited", "#scout", store.Content{Text: "before"}))
		r.pass(time.Second)
		r.failPosts(func(post orchestrator.Post) bool { return post.ID == "post-0001" })
		require.NoError(t, r.Revise(t.Context(), "edited", "#scout", store.Content{Text: "after"}))
		first := r.message("scout", "first")
		r.chat.set(func(c *fakeChat) { c.failsOn = first.SourceID })
		r.submit(first)
		r.pass(2 * time.Minute)
		require.Len(t, r.AllStuck(), 2)
		for range 5 {
			require.Equal(t, store.ReactionDone, r.chat.reactionOn(r.say("scout", "later")))
			r.pass(time.Minute)
		}
		require.Empty(t, r.AllStuck())
	})
}
