//go:build slow

package dashboard_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

const cartSource = "def total(prices):\n    \"\"\"Adds up a cart.\"\"\"\n    cents = [int(p * 100) for p in prices]\n    return sum(cents) / 100\n"

func (b *browser) requireFewRows() {
	b.t.Helper()
	require.Less(b.t, eval[int](b, "document.querySelectorAll('.diff-row, .file-diff, .names button').length"), 900)
}

func TestALargeTurnIsReviewedCommentedOnAndUndone(t *testing.T) {
	f, b := serve(t, harness.Options{})
	f.NewAgent("shop", "developer")
	for name, text := range map[string]string{".gitignore": "out\n", "cart.py": cartSource, "dos.txt": "a\r\nb\r\n", "gone.txt": "old\n", "before.txt": "moves\n", "run.sh": "ls\n"} {
		f.WriteFile(f.Path("shop", name), text)
	}
	f.WriteFile(f.Path("shop", "change.sh"), `seq 220000 > Cargo.lock; seq -f 'row,%g' 21000 > data.csv; sed -i 's/int(/round(/' cart.py; rm dos.txt; printf 'a\nb\n' > dos.txt
		rm gone.txt; mv before.txt after.txt; rm run.sh; echo ls > run.sh; chmod +x run.sh; printf 'a\0' > logo.png; echo KEY=hush > .env
		mkdir zoo; for i in $(seq 1000 1999); do seq -f "animal $i %g" 20 > zoo/$i.txt; done`)
	f.Ask("shop", "Change it all. "+harness.Shell("sh change.sh"))
	b.visit("#/messages/1", "Message")
	b.click("a.button", "Review all 1,009 files")
	for _, listed := range []string{
		"Cargo.lockadded · lock file+220,000", "cart.py+1−1", "gone.txtdeleted−1", "data.csvadded · large+21,000", "dos.txtline endings only+2−2",
		"after.txtrenamed from before.txt", "run.shfile → executable", "logo.pngadded · binary", ".envadded · may hold secrets",
	} {
		b.see(".names button", listed)
	}
	b.see(".diff-row.added [class^=token]", "round")
	require.NotContains(t, eval[string](b, "document.body.textContent"), "hush")
	b.requireFewRows()
	b.click(".file-diff h2 button", "dos.txt")
	b.see(".diff-row.removed", "aCRLF")
	b.see(".diff-row.added", "aLF")

	b.click(".diff-row.added", "round(")
	b.do(chromedp.KeyEvent("Use Decimal, @everyone"), chromedp.KeyEvent(kb.Escape), chromedp.KeyEvent(kb.ArrowUp), chromedp.KeyEvent(kb.Enter))
	b.await("document.activeElement.ariaLabel === 'Your comment on removed line 3'")
	b.do(chromedp.KeyEvent("Why did this go?"), chromedp.Reload())
	b.see(".comment-tray", "2 unsent comments")
	b.await("document.querySelectorAll('.comment-box').length === 2")
	b.requireAccessible()

	b.resize(390, 844)
	b.click(".file-diff h2 button", "data.csv")
	b.see(".diff-row", "row,1")
	eval[int](b, find(".file-diff", "data.csv")+".scrollIntoView(false), 0")
	b.see(".diff-row", "row,21000")
	b.requireFewRows()
	b.do(chromedp.Focus(chromedp.CSS(".file-list input")), chromedp.KeyEvent("zoo/1777"))
	b.click(".names button", "1777.txt")
	b.see(".diff-row", "animal 1777 20")
	b.await("Math.abs(" + find(".file-diff", "zoo/1777.txt") + ".getBoundingClientRect().top) < 40")
	b.requireFewRows()
	require.Equal(t, 390, eval[int](b, "document.documentElement.scrollWidth"))

	b.click(".comment-tray button", "Send")
	b.seeNo(".comment-tray", "")
	awaitPost(f, "shop", "Why did this go?")
	b.visit("#/messages/2", "Message")
	b.see(".exchange", "\"cart.py\", line 3:\n>     cents = [round(p * 100) for p in prices]\nUse Decimal, @everyone\n\n\"cart.py\", removed line 3:")

	f.Ask("shop", harness.Shell("mkdir out; echo built > out/app"))
	b.visit("#/messages/3/review", "Changes")
	b.see(".empty", "may still have changed such files")

	f.WriteFile(f.Path("shop", "cart.py"), "edited since\n")
	b.visit("#/messages/1/review", "Changes of message 1")
	b.click(".review-head button", "Undo")
	b.see(".review-outcome", "cart.py")
	b.click(".review-outcome button", "Undo anyway")
	b.see(".review-details", "undone since")
	b.seeNo(".review-head button", "Undo")
	awaitPost(f, "shop", "operator undid")
	require.Equal(t, cartSource, f.ReadFile("shop", "cart.py"))
}

func TestATaskIsMergedOnlyAsItWasShown(t *testing.T) {
	host := harness.NewGitHost(t)
	app := host.Add("app", map[string]string{"cart.py": cartSource})
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Settings: unhurried + fmt.Sprintf("routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]\n", host.URL)})
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	f.Serve()
	f.Command(harness.Management, "new-agent", simdiscord.Args{"name": "shop", "profile": "developer", "repo": app})
	start := func(title, script string) (thread string) {
		thread = regexp.MustCompile(`\d+`).FindString(f.Command("shop", "task", simdiscord.Args{"prompt": title + "\n" + harness.Shell(script+"; echo finished")}).Content)
		awaitPost(f, thread, "finished")
		return thread
	}
	thread := start("Round the prices", "sed -i 's/int(/round(/' cart.py; git commit -qam Round; echo draft > notes.md")
	other := start("Try something", "echo idea > idea.txt")

	b := openBrowser(t, newLink(f))
	b.see("h1", "Overview")
	b.visit("#/agents/shop", "shop")
	b.see("[aria-label=Tasks] a", "Try something")
	b.click("main a", "Files")
	b.click(".chips a", "Task")
	b.see(".files .row", "cart.py")
	b.requireAccessible()
	b.click(".crumbs a", "shop")
	b.click("[aria-label=Tasks] a", "Round the prices")
	b.see(".diff-row.added", "round(p * 100)")
	b.click(".diff-row.added", "draft")
	b.do(chromedp.KeyEvent("Finish this."))
	b.click(".comment-tray button", "Send")
	awaitPost(f, thread, "Finish this.")
	f.Ask(thread, harness.Shell("echo unseen > notes.md"))
	b.see("[role=status]", "The agent has worked since")
	b.click(".review-head button", "Merge")
	b.see(".review-outcome", "has changed since its review was shown")
	awaitPost(f, thread, "has changed since its review was shown")
	require.NoFileExists(t, f.Path("shop", "app/notes.md"))
	b.requireAccessible()

	b.click(".review-head button", "Reload")
	b.see(".diff-row.added", "unseen")
	b.click(".review-head button", "Merge")
	b.see(".review-outcome", "operator merged this task")
	b.see(".empty", "This task has ended")
	awaitPost(f, thread, "merged this task")
	require.Equal(t, "unseen\n", f.ReadFile("shop", "app/notes.md"))

	b.visit("#/agents/shop", "shop")
	b.click("[aria-label=Tasks] a", "Try something")
	b.see(".diff-row.added", "idea")
	b.click(".review-head button", "Discard")
	b.see(".review-outcome", "Untracked files: idea.txt")
	b.click(".review-outcome button", "Discard anyway")
	b.see(".empty", "This task has ended")
	awaitPost(f, other, "discarded this task")
}
