package gateway

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// deny reports and answers a refusal of the Gateway's own.
func (run *Run) deny(w http.ResponseWriter, action Action, reason string) {
	run.Judged(action, false, reason)
	writeText(w, http.StatusForbidden, refusalText(action.Target, reason))
}

func refusalText(what, reason string) string {
	return fmt.Sprintf("DisClaw refused %s: %s.", what, strings.TrimSuffix(cmp.Or(reason, "it was not allowed"), "."))
}

// writeText answers in plain text, which git and curl show as it is.
func writeText(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Connection", "close")
	http.Error(w, text, status)
}

// refuse answers in the Messages API's form.
func refuse(w http.ResponseWriter, reason string) {
	// Otherwise the server would first wait for the rest of a body that nobody wants.
	w.Header().Set("Connection", "close")
	writeError(w, http.StatusForbidden, "permission_error", reason)
}

// apiError is the Messages API's form of an error, which its clients know how to show.
type apiError struct {
	Type  string `json:"type"`
	Error struct {
		Type    string `json:"type"`
		Message string `json:"message"`
		Details struct {
			Code string `json:"error_code"`
		} `json:"details,omitzero"`
	} `json:"error"`
}

func writeError(w http.ResponseWriter, status int, errorType, message string) {
	body := apiError{Type: "error"}
	body.Error.Type, body.Error.Message = errorType, message
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only when the client has gone.
}
