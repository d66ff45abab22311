package doctor

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/config"
)

func TestARejectedCredentialIsToldFromATroubledService(t *testing.T) {
	for says, tc := range map[string]struct {
		status int
		body   string
	}{
		"✓ Model       CLAUDE_CODE_OAUTH_TOKEN works": {200, `{"type":"message"}`},
		"disclaw setup":                   {401, `{"error":{"type":"authentication_error","message":"bad the-subscription"}}`},
		"usage limit":                     {429, `{"error":{"type":"rate_limit_error","message":"later"}}`},
		"busy or failing":                 {529, ``},
		"credit":                          {400, `{"error":{"type":"invalid_request_error","message":"no funds"}}`},
		"lacks the small model":           {404, `{"error":{"type":"not_found_error","message":"model: x"}}`},
		"200, is not the model's service": {200, `<html>`},
		"403, is not the model's service": {403, `<html>`},
		"out of reach":                    {},
	} {
		service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "Bearer the-subscription", r.Header.Get("Authorization"))
			assert.Contains(t, r.Header.Get("Anthropic-Beta"), "oauth")
			if tc.status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(tc.status)
			fmt.Fprint(w, tc.body)
		}))
		t.Cleanup(service.Close)
		cfg, err := config.Load(config.Source{WorkDir: t.TempDir(), Env: []string{
			"DISCLAW_HOME=" + t.TempDir(), "CLAUDE_CODE_OAUTH_TOKEN=the-subscription", "ANTHROPIC_BASE_URL=" + service.URL,
		}})
		require.NoError(t, err)
		var out strings.Builder
		checkModel(t.Context(), &report{ctx: t.Context(), out: &out, secrets: cfg.Secrets()}, cfg)
		assert.Contains(t, out.String(), says)
		assert.NotContains(t, out.String(), "the-subscription")
	}
}
