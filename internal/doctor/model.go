package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/disclaw/disclaw/internal/config"
)

// smallestRequest costs about ten tokens. Counting tokens is free, but passes on an account without credit.
const smallestRequest = `{"model":"claude-haiku-4-5","max_tokens":1,"messages":[{"role":"user","content":"."}]}`

const mostErrorBytes = 64 << 10

var (
	// ErrRejected is in the fault of a credential that can never work.
	ErrRejected = errors.New("the service rejected")
	// ErrUnproven is in the fault of a credential that may well work.
	ErrUnproven = errors.New("was not rejected, but the service lacks the small model that would prove it")
)

func checkModel(ctx context.Context, r *report, cfg *config.Config) {
	credential := cfg.Credential()
	if credential.Secret == "" {
		r.skip("Model", "needs a credential")
		return
	}
	if fault := CheckCredential(ctx, cfg, credential); errors.Is(fault, ErrUnproven) {
		r.warn("Model", fault.Error())
	} else {
		r.check("Model", string(credential.Kind)+" works", fault)
	}
}

// CheckCredential makes one small request. Its error may quote the service, and so the credential.
func CheckCredential(ctx context.Context, cfg *config.Config, credential config.Credential) error {
	status, refusal, err := askModel(ctx, cfg, credential)
	switch {
	case err != nil:
		return withFix("Check the network, the proxy and ANTHROPIC_BASE_URL.", "the service is out of reach, so the credential is untested: %w", err)
	case status == http.StatusNotFound && strings.Contains(refusal.Message, "model"):
		return fmt.Errorf("%s %w", credential.Kind, ErrUnproven)
	}
	return judgeModel(credential.Kind, status, refusal)
}

// A refusal is the Messages API's form of an error.
type refusal struct{ Type, Message string }

func judgeModel(kind config.CredentialKind, status int, said refusal) error {
	answer := fmt.Sprintf("%d %.200q", status, said.Message)
	switch {
	case status == http.StatusOK && said.Type == "message":
		return nil
	case status == http.StatusUnauthorized, said.Type == "permission_error":
		return withFix("Run `disclaw setup`, or put a valid one in .env.", "%w %s (%s)", ErrRejected, kind, answer)
	case status == http.StatusTooManyRequests:
		return withFix("Wait for the limit to lift, or raise it. Messages wait meanwhile.", "%s is at a rate or usage limit (%s)", kind, answer)
	case status >= http.StatusInternalServerError:
		return withFix("Try again in a few minutes.", "the service is busy or failing, so the credential is untested (%s)", answer)
	case said.Message != "":
		return withFix("Check the account's credit and limits.", "the service refused a request (%s)", answer)
	default:
		return withFix("Check ANTHROPIC_BASE_URL and the proxy.", "what answered, with status %d, is not the model's service", status)
	}
}

// askModel returns the error in the answer, or else only the answer's type.
func askModel(ctx context.Context, cfg *config.Config, credential config.Credential) (status int, said refusal, err error) {
	ctx, cancel := context.WithTimeout(ctx, serviceTimeout)
	defer cancel()
	address, err := url.JoinPath(cmp.Or(cfg.ModelURL, "https://api.anthropic.com"), "v1/messages")
	if err != nil {
		return 0, said, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(smallestRequest))
	if err != nil {
		return 0, said, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Anthropic-Version", "2023-06-01")
	if credential.Kind == config.APIKey {
		request.Header.Set("X-Api-Key", credential.Secret)
	} else {
		request.Header.Set("Authorization", "Bearer "+credential.Secret)
	}
	if credential.Kind == config.OAuthToken {
		request.Header.Set("Anthropic-Beta", "oauth-2025-04-20")
	}
	// A bare transport follows no redirect, which could carry the credential elsewhere.
	transport := &http.Transport{DisableKeepAlives: true, Proxy: func(r *http.Request) (*url.URL, error) { return cfg.Proxy(r.URL) }}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, said, err
	}
	defer response.Body.Close()
	var body struct {
		Type  string
		Error refusal
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, mostErrorBytes)).Decode(&body) // any other form leaves it empty
	return response.StatusCode, cmp.Or(body.Error, refusal{Type: body.Type}), nil
}
