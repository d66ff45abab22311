// Package ghapi judges requests to GitHub's API. It knows the REST requests and GraphQL shapes that
// `gh pr`, `gh issue` and `gh run` send, keeps them to given repositories, and describes their writes.
package ghapi

import "fmt"

// A Write is one change at GitHub. All of its text is untrusted.
type Write struct {
	Operation Operation
	// Repository is owner/name, in lower case.
	Repository string
	// Subject is what Number counts. Number is 0 for what is being created.
	Subject Subject
	Number  int64
	// Head and Base are a pull request's branches, as they are now or as it would be created.
	// Head is owner:branch if it is in another repository.
	Head, Base string
	// SubjectTitle is the present title of the pull request or issue.
	SubjectTitle string
	// Title and Text are what the write would publish.
	Title, Text string
	// Details are all the rest that it sets, such as "draft: true" or "mergeMethod: SQUASH".
	Details []string
}

// A Subject is the kind of thing that a Write changes, in words.
type Subject string

// The Subjects.
const (
	PullRequest Subject = "pull request"
	Issue       Subject = "issue"
	Run         Subject = "workflow run"
	Job         Subject = "job"
)

// An Operation is a verb that goes before a Subject.
type Operation string

// The Operations. Merge includes turning auto-merge on, and Edit labels and reviewers.
const (
	Create        Operation = "open"
	Comment       Operation = "comment on"
	EditComment   Operation = "edit a comment on"
	Review        Operation = "review"
	Edit          Operation = "edit"
	ChangeBase    Operation = "edit and change the base of"
	Close         Operation = "close"
	Reopen        Operation = "reopen"
	MarkReady     Operation = "mark as ready"
	MarkDraft     Operation = "mark as a draft"
	Merge         Operation = "merge"
	StopAutoMerge Operation = "turn off auto-merge for"
	Rerun         Operation = "rerun"
	Cancel        Operation = "cancel"
)

// String is, for example, "comment on pull request #12".
func (w Write) String() string {
	switch {
	case w.Number != 0:
		return fmt.Sprintf("%s %s #%d", w.Operation, w.Subject, w.Number)
	case w.Subject == PullRequest:
		return fmt.Sprintf("%s a pull request from %s into %s", w.Operation, w.Head, w.Base)
	default:
		return fmt.Sprintf("%s an %s", w.Operation, w.Subject)
	}
}
