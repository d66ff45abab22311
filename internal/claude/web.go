package claude

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"strings"
	"sync"

	"github.com/disclaw/disclaw/internal/hostrule"
	"github.com/disclaw/disclaw/orchestrator"
)

// afterWebTool is the id of the hook that gets the results of WebFetch and WebSearch.
const afterWebTool = "web"

// webCalls follows the web tools of a run in the network mode "public". It finds out what
// pages and searches really said, and which connections are an allowed fetch's.
//
// WebFetch does not return a page. It sends the page, and then the agent's prompt, to a model and
// returns the answer, which the agent can dictate. So the page is read from that request, and a
// random marker at the start of the prompt shows where it ends and which fetch it belongs to.
type webCalls struct {
	// public is false in the other network modes, where nothing is followed.
	public bool

	mu      sync.Mutex
	fetches map[string]*fetch // by tool call id
	// ranProgram is set once the CLI is no longer alone in the box. A program can forge all that the CLI reports.
	ranProgram bool
}

// A fetch is a call of WebFetch that was allowed and has not ended.
type fetch struct {
	address hostrule.Address
	marker  string
	// summarised is set once its page has gone to the model.
	summarised bool
}

func (w *webCalls) afterProgram() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ranProgram
}

// startProgram also withdraws the fetches' access to their hosts, which the program could otherwise use.
func (w *webCalls) startProgram() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.ranProgram {
		w.ranProgram = true
		clear(w.fetches)
	}
}

// startFetch returns the call's input with the marker and the address as it was judged, or nil to leave it as it is.
func (w *webCalls) startFetch(call toolCall) json.RawMessage {
	w.mu.Lock()
	defer w.mu.Unlock()
	address, err := hostrule.ParseAddress(call.field("url"))
	if !w.public || err != nil || call.afterProgram != w.ranProgram {
		return nil
	}
	f := &fetch{address: address, marker: "(Request " + rand.Text() + ")"}
	w.fetches[call.ID] = f
	return withField(withField(call.Input, "url", address.String()), "prompt", f.marker+" "+call.field("prompt"))
}

func (w *webCalls) end(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.fetches, id)
}

// IsFetching reports whether a fetch is under way at a host and port. The CLI follows a redirect
// that only adds or drops "www.".
func (c *CLI) IsFetching(hostAndPort string) bool {
	w := c.web
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, f := range w.fetches {
		if target, err := hostrule.ParseTarget(hostAndPort, 0); err == nil && target.WithoutWWW() == f.address.WithoutWWW() {
			return true
		}
	}
	return false
}

// PageIn returns the fetched page that a request to the model holds, if any.
func (c *CLI) PageIn(body []byte) (_ orchestrator.Reading, found bool) {
	var request struct{ Messages []userMessage }
	f := c.web.fetchOf(body)
	if f == nil || json.Unmarshal(body, &request) != nil || len(request.Messages) != 1 {
		return orchestrator.Reading{}, false
	}
	var text strings.Builder
	for _, block := range request.Messages[0].Content {
		text.WriteString(block.Text)
	}
	page, _, found := strings.Cut(text.String(), f.marker)
	return f.page(page), found
}

// fetchOf returns the fetch that a request to the model belongs to, if any.
func (w *webCalls) fetchOf(body []byte) *fetch {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, f := range w.fetches {
		if !w.ranProgram && bytes.Contains(body, []byte(f.marker)) {
			f.summarised = true
			return f
		}
	}
	return nil
}

func (f *fetch) page(text string) orchestrator.Reading {
	return orchestrator.Reading{Kind: orchestrator.Page, Request: f.address.String(), Text: text}
}

// finish ends a call, and returns what it has brought from the web unless the Host already has that.
func (w *webCalls) finish(call toolCall) (_ orchestrator.Reading, found bool) {
	var output struct {
		Result  string
		Results []json.RawMessage // lists of links, between the words of a model
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	f := w.fetches[call.ID]
	delete(w.fetches, call.ID)
	switch {
	case !w.public || w.ranProgram || json.Unmarshal(call.Output, &output) != nil:
	case call.Name == "WebSearch":
		return orchestrator.Reading{Kind: orchestrator.SearchResults, Request: call.field("query"), Text: searchLinks(output.Results)}, true
	case f != nil && !f.summarised: // No model took part: it is a redirect, or a page passed on as it is.
		text, _, _ := strings.Cut(output.Result, f.marker)
		return f.page(text), true
	}
	return orchestrator.Reading{}, false
}

func searchLinks(results []json.RawMessage) string {
	var links []string
	for _, result := range results {
		var list struct{ Content []struct{ URL string } }
		_ = json.Unmarshal(result, &list) // The model's words are a string, and leave it empty.
		for _, link := range list.Content {
			links = append(links, link.URL)
		}
	}
	return strings.Join(links, "\n")
}
