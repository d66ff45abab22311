// Package api is the JSON API as server and client share it: the types of its bodies, the files
// by which a running server is found, and a client. docs/api.md is its reference.
package api

import "time"

// An Error is the body of every answer that is not a success.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Health says whether the parts that an answer needs are reachable, and counts what is stuck. It needs
// no token, so it holds no names.
type Health struct {
	OK       bool `json:"ok"`
	Database bool `json:"database"`
	Discord  bool `json:"discord"`
	// Docker is about whichever runtime is in use. Runtime has its name, unless that is Docker.
	Docker  bool   `json:"docker"`
	Runtime string `json:"runtime,omitempty"`
	// Stuck counts what needs a person, and Waiting what ends by itself.
	Stuck   int `json:"stuck,omitempty"`
	Waiting int `json:"waiting,omitempty"`
	// Error says why OK is false.
	Error string `json:"error,omitempty"`
}

// A StuckList holds all work that makes no progress. What needs a person comes first.
type StuckList struct {
	Stuck []Stuck `json:"stuck"`
}

// Stuck names such work in What, and gives the cause and the fix in Why.
type Stuck struct {
	Kind         string    `json:"kind"`
	What         string    `json:"what"`
	Why          string    `json:"why"`
	Agent        string    `json:"agent,omitempty"`
	Since        time.Time `json:"since"`
	EndsByItself bool      `json:"ends_by_itself"`
}

// A Login is a link that lets one browser into the dashboard.
type Login struct {
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
}

// A SessionRequest trades the code of a Login for a Session.
type SessionRequest struct {
	Code string `json:"code"`
}

// A Person is who a token or a session acts as.
type Person struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// A Session is a browser's substitute for the token.
type Session struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}
