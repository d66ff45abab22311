package ghapi

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

const maxQueryBytes = 2000

var (
	restPath = regexp.MustCompile(`^/repos/([^/]+/[^/]+)/(.+)$`)
	// The comments of a pull request are those on its lines, which only `gh api` shows.
	restReads = regexp.MustCompile(`^(pulls/\d+(/comments)?|check-runs/\d+/annotations|` +
		`actions/(runs(/\d+(/attempts/\d+)?(/jobs|/artifacts)?)?|jobs/\d+|artifacts|workflows(/\w[\w.-]*(/runs)?)?))$`)
	restDownloads = regexp.MustCompile(`^actions/((runs/\d+(/attempts/\d+)?|jobs/\d+)/logs|artifacts/\d+/zip)$`)
	restWrites    = regexp.MustCompile(`^actions/(?:runs/(\d{1,18})/(rerun|rerun-failed-jobs|cancel)|jobs/(\d{1,18})/rerun)$`)

	restParameters = []string{"page", "per_page", "exclude_pull_requests", "branch", "actor", "status", "event", "created", "head_sha"}
)

// JudgeREST returns the request to send, or the reason to refuse it. path is unescaped.
func JudgeREST(scope Scope, method, path, rawQuery string, body []byte) (Request, error) {
	request := Request{Method: method, Path: path, Name: method + " " + path}
	if method == http.MethodGet && path == "/" { // `gh auth status` tries the token here.
		return request, nil
	}
	parts := restPath.FindStringSubmatch(path)
	if parts == nil {
		return request, notListed("this request")
	}
	var err error
	switch write := restWrites.FindStringSubmatch(parts[2]); {
	case method == http.MethodGet && restReads.MatchString(parts[2]):
	case method == http.MethodGet && restDownloads.MatchString(parts[2]):
		request.Download = true
	case method == http.MethodPost && write != nil:
		err = request.describeRun(strings.ToLower(parts[1]), write[1], write[2], write[3], body)
	default:
		err = notListed("this request")
	}
	if err != nil {
		return request, err
	}
	query, err := url.ParseQuery(rawQuery)
	if err != nil || len(rawQuery) > maxQueryBytes {
		return request, errors.New("the query is malformed or too long")
	}
	for name := range query {
		if !slices.Contains(restParameters, name) {
			return request, notListed("the parameter " + name)
		}
	}
	request.RawQuery = query.Encode()
	err = request.admit(scope, parts[1])
	return request, err
}

func (r *Request) describeRun(repository, run, verb, job string, body []byte) (err error) {
	r.Write = &Write{Operation: Rerun, Repository: repository, Subject: Run}
	r.Write.Number, _ = strconv.ParseInt(run+job, 10, 64) // The pattern has checked it.
	switch {
	case job != "":
		r.Write.Subject = Job
	case verb == "cancel":
		r.Write.Operation = Cancel
	case verb == "rerun-failed-jobs":
		r.Write.Details = []string{"only the failed jobs"}
	}
	if len(body) == 0 {
		return nil
	}
	var options struct {
		Debug bool `json:"enable_debug_logging"`
	}
	if json.Unmarshal(body, &options, json.RejectUnknownMembers(true)) != nil {
		return errors.New("the body may hold only enable_debug_logging")
	}
	if options.Debug {
		r.Write.Details = append(r.Write.Details, "with debug logging")
	}
	r.Body, err = json.Marshal(options)
	return err
}
