package demo

import (
	"context"
	"database/sql"
	"encoding/json"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"time"

	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/store"
)

// shellProfile needs no image but the tour's.
const (
	shellProfileName = "shell"
	shellProfile     = "extends: sandboxed\ndescription: A sandboxed agent with a small shell.\ntools: [Bash]\ncommands: [grep, rm]\n"
)

const (
	askToFix     = "Prices come out a cent short. Find out why, and fix it."
	askToRebuild = "Make a clean build for the release."
	askToDraft   = "Draft the announcement for Friday’s launch."
	askToExplain = "Walk me through the launch checklist, slowly."
	askToSumUp   = "Then sum it up in one line."
)

// A sampleAgent gives the dashboard something to show. Its words are scripted, but its tools really run.
// It is sent the first messages once, and the repeated ones for as long as the demo lasts.
type sampleAgent struct {
	name, profile, role string
	files               map[string]string
	first, repeated     []string
}

var sampleAgents = []sampleAgent{
	{
		name: "shop", profile: shellProfileName, role: "Looks after the web shop’s code and its builds.",
		files: map[string]string{"cart.py": faultyCart}, first: []string{askToFix}, repeated: []string{askToRebuild},
	},
	{name: "herald", profile: "writer", role: "Writes announcements and release notes.", repeated: []string{askToDraft}},
	{name: "scout", profile: "sandboxed", role: "Keeps the launch plan, and explains it.", repeated: []string{askToExplain, askToSumUp}},
}

const faultyCart = `"""Prices are kept in cents."""


def cents(price):
    return int(price * 100)


def total(items):
    return sum(cents(item.price) * item.count for item in items)
`

const checklist = `This answer comes slowly on purpose, so that you can watch it grow, or press **Stop**.

1. **Freeze the code** on Wednesday, and tag the commit that goes out.
2. **Rehearse the release** on the staging shop, with a copy of last week’s orders.
3. **Check the prices** of the ten best sellers, in the cart and on the invoice.
4. **Warn support** on Thursday, and give them the list of what changes.
5. **Release at nine** on Friday, while everyone is at their desk.
6. **Watch the first hundred orders**, and roll back if even one total is off.
7. **Post the announcement** once those have gone through.`

// sampleReply returns the model's next turn, if the request comes from a sample agent.
func sampleReply(r simmodel.Request) (reply simmodel.Reply, known bool) {
	call := func(tool, input string) simmodel.Reply { return simmodel.Call(tool, json.RawMessage(input)) }
	write := func(name, text string) simmodel.Reply {
		return simmodel.Call("Write", fileInput{Path: "/workspace/" + name, Content: text})
	}
	results := r.Results()
	var steps []simmodel.Reply
	switch r.Said() {
	case askToFix:
		steps = []simmodel.Reply{
			call("Bash", `{"command": "grep -n price cart.py"}`),
			call("Read", `{"file_path": "/workspace/cart.py"}`),
			call("Read", `{"file_path": "/srv/shop/prices.conf"}`),
			call("Edit", `{"file_path": "/workspace/cart.py", "old_string": "int(price", "new_string": "round(price"}`),
			write("test_cart.py", "from cart import cents\n\n\ndef test_no_cent_is_lost():\n    assert cents(19.99) == 1999\n"),
			simmodel.Say("`int()` cut the fraction off, and `19.99 * 100` is a hair under 1999. I round now, and added a test.\n\n" +
				"| Price | Before | After |\n|--:|--:|--:|\n| 19.99 | 1998 | **1999** |\n| 0.29 | 28 | **29** |"),
		}
	case askToRebuild:
		steps = []simmodel.Reply{call("Bash", `{"command": "rm -rf build && install -D -m 644 cart.py build/cart.py"}`), simmodel.Say("The clean build is in `build/`.")}
		if len(results) > 0 && results[0].IsError {
			steps[1] = simmodel.Say("I did not get to clear `build/`, so there is no new build.")
		}
	case askToDraft:
		steps = []simmodel.Reply{call("AskUserQuestion", `{"questions": [{"question": "Who is the announcement for?", "header": "Readers", "multiSelect": false,
			"options": [{"label": "Customers", "description": "Short, and about what gets better"}, {"label": "Developers", "description": "With the full list of changes"}]}]}`)}
		if len(results) > 0 {
			steps = append(steps, write("announcement.md", "# We launch on Friday\n\n"+results[0].Text+"\n"), simmodel.Say("The draft is in `announcement.md`."))
		}
	case askToExplain:
		steps = []simmodel.Reply{simmodel.Say(checklist).InChunks(6, slowly)}
	case askToSumUp:
		steps = []simmodel.Reply{simmodel.Say("Freeze on Wednesday, rehearse, release on Friday at nine, and watch the totals.")}
	default:
		return reply, false
	}
	usage := simmodel.Usage{InputTokens: 420, OutputTokens: 310, CacheReadTokens: 14_200, CacheWriteTokens: 1_150}
	return steps[min(r.Step(), len(steps)-1)].Using(usage), true
}

func slowly(ctx context.Context, _ int) { retry.Sleep(ctx, 600*time.Millisecond) }

// seedSpending makes up the sample agents' spending before today, so that the charts have something to show.
// It writes its own SQL, since the store records spending only for the present.
func seedSpending(ctx context.Context, home string) error {
	const days = 45
	file := url.URL{Path: filepath.ToSlash(filepath.Join(home, "disclaw.db"))}
	db, err := sql.Open("sqlite", "file:"+file.EscapedPath()+"?_pragma=synchronous(OFF)")
	if err != nil {
		return err
	}
	defer db.Close()
	random := rand.New(rand.NewPCG(1, 2))
	for ago := 1; ago <= days; ago++ {
		day := time.Now().AddDate(0, 0, -ago).Truncate(store.SpendingStep)
		for i, agent := range sampleAgents {
			runs := (6 + random.IntN(30)) / (i + 1)
			if day.Weekday() == time.Saturday || day.Weekday() == time.Sunday {
				runs /= 4
			}
			_, err := db.ExecContext(ctx, `INSERT INTO spending SELECT ?1, id, ?2, ?2 * 1500, ?2 * 1300, ?2 * 52000, ?2 * 4000, ?2 * ?3
				FROM agents WHERE name = ?4`, day.Unix(), runs, 0.04+0.04*random.Float64(), agent.name)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
