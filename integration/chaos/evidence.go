// Package chaos runs the real program under faults, and judges it only by what could be seen from outside.
package chaos

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

// Evidence is all that the checker knows of a run. Its maps are by agent.
type Evidence struct {
	// Channels hold everyone's messages as Discord had them at the end, oldest first, with those of threads.
	Channels map[string][]simdiscord.Message
	// Ledgers hold the lines that tools appended, each the id of a job.
	Ledgers map[string][]string
	// Words holds, by job, a word that was added to it by an edit, a steer, an attachment or a new role.
	Words map[string]string
	// Expected holds, by job, what an event made certain.
	Expected map[string]Expectation
	// Requests are those that the model got, oldest first.
	Requests   []Request
	Containers []Container
	// Kills are when the program was killed.
	Kills []time.Time
	// Cap is max_concurrent_agents.
	Cap int
	// Integrity is the result of SQLite's integrity check.
	Integrity string
}

// An Expectation replaces the usual outcome of a job.
type Expectation struct {
	// Reaction is empty for a job that has no message in Discord at the end.
	Reaction string
	Answers  int
	// NeverRuns is set if the model must not be asked about it.
	NeverRuns bool
}

// A Request is one call of the model, and the job that it was about.
type Request struct {
	At         time.Time
	Agent, Job string
	// HasWord is set if the model could read the job's word.
	HasWord bool
	// OpenAt is the last time that the caller was seen to wait for the reply, or zero.
	OpenAt time.Time
}

// A Container is what Docker's events told of one. What did not happen has a zero time.
type Container struct {
	ID, Agent                       string
	Created, Started, Died, Removed time.Time
}

// jobID finds the id that each message of a run carries. Ids sort in the order of sending.
var jobID = regexp.MustCompile(`job\d{4}`)

// toolRequest is in a message that asks for a line in the ledger.
const toolRequest = "Note it in the ledger."

func answerTo(job string) string { return "Finished " + job + "." }

// A job is a person's message with what the bot posted for it.
type job struct {
	id      string
	message simdiscord.Message
	// answers and failures are positions in the channel.
	answers, failures []int
}

func (j job) reactions() string { return strings.Join(j.message.Reactions, "") }

func (j job) wantsTool() bool { return strings.Contains(j.message.Content, toolRequest) }

func hasButton(post simdiscord.Message, label string) bool {
	return slices.ContainsFunc(post.Buttons, func(button simdiscord.Component) bool { return button.Label == label })
}

// answersTo gives the position of each answer to a job. Words that a pause has marked as interrupted are none, even if they were whole.
func answersTo(id string, channel []simdiscord.Message) (positions []int) {
	for at, post := range channel {
		if post.FromBot && !strings.HasSuffix(post.Content, "-# Interrupted here") {
			positions = append(positions, slices.Repeat([]int{at}, strings.Count(post.Content, answerTo(id)))...)
		}
	}
	return positions
}

func jobsIn(channel []simdiscord.Message) (jobs []job) {
	for _, message := range channel {
		if message.FromBot || message.Type == int(discordgo.MessageTypeThreadCreated) {
			continue
		}
		j := job{id: jobID.FindString(message.Content), message: message}
		j.answers = answersTo(j.id, channel)
		for at, post := range channel {
			if post.ReplyTo == message.ID && strings.Contains(post.Content, "❌") {
				j.failures = append(j.failures, at)
			}
		}
		jobs = append(jobs, j)
	}
	shareFailures(jobs, channel)
	return jobs
}

var sharedFailure = regexp.MustCompile(`The same goes for (\d+) later message`)

// shareFailures gives a notice to as many later failures in its channel as it says that it is for.
func shareFailures(jobs []job, channel []simdiscord.Message) {
	for i, first := range jobs {
		for _, at := range first.failures {
			found := sharedFailure.FindStringSubmatch(channel[at].Content)
			if found == nil || channel[at].ReplyTo != first.message.ID {
				continue
			}
			left, _ := strconv.Atoi(found[1])
			for k := i + 1; k < len(jobs) && left > 0; k++ {
				if later := &jobs[k]; later.message.ChannelID == first.message.ChannelID && later.reactions() == "❌" && len(later.failures) == 0 {
					later.failures, left = []int{at}, left-1
				}
			}
		}
	}
}
