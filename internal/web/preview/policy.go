package preview

import (
	"net/http"
	"strings"

	"github.com/disclaw/disclaw/internal/hostrule"
)

// forbiddenHeaders would send reports elsewhere, open the preview to other origins, or reach beyond it in time or place.
var forbiddenHeaders = []string{
	"Report-To", "Reporting-Endpoints", "Nel", "Content-Security-Policy-Report-Only", "Alt-Svc", "Strict-Transport-Security",
	"Clear-Site-Data", "Access-Control-Allow-Origin", "Timing-Allow-Origin", "Cross-Origin-Opener-Policy",
	// The operator's proxy would obey these, and serve files of its own or keep a copy for people with no link.
	"X-Accel-Redirect", "X-Sendfile", "X-Lighttpd-Send-File",
	"X-Accel-Expires", "Surrogate-Control", "Cdn-Cache-Control", "Cloudflare-Cdn-Cache-Control",
}

// sharedSandbox leaves out pop-ups, since a blank window keeps its origin and could stay unseen through a switch.
const sharedSandbox = "; sandbox allow-same-origin allow-scripts allow-forms allow-modals allow-downloads allow-pointer-lock allow-orientation-lock"

// confine adds our policy to an app's response. A browser enforces every policy, so the app's own can only narrow it.
func (e exchange) confine(header http.Header, isPage bool) {
	for _, name := range forbiddenHeaders {
		header.Del(name)
	}
	socket := "ws" + strings.TrimPrefix(e.origin, "http") // 'self' does not cover it in every browser
	policy := "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: " + socket + e.sources + "; form-action 'self'; frame-ancestors 'self'"
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Origin-Agent-Cluster", "?1") // turns document.domain off
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Dns-Prefetch-Control", "off")
	if e.isShared() {
		policy += sharedSandbox
		// No proxy may keep a copy, and Back must not bring a page to life after a switch.
		header.Add("Cache-Control", "private")
		if isPage {
			header.Set("Cache-Control", "no-store")
		}
	} else {
		header.Set("Cross-Origin-Opener-Policy", "same-origin") // which a browser refuses together with a sandbox
	}
	header.Add("Content-Security-Policy", policy)
}

// sourcesOf words host rules for a content policy. It leaves out addresses, names with no dot and
// those under .localhost, which in a browser would mean the person's own machine and network.
func sourcesOf(rules []string) string {
	var sources strings.Builder
	for _, written := range rules {
		rule, err := hostrule.Parse(written)
		if err != nil {
			continue
		}
		target, err := hostrule.ParseTarget(strings.TrimPrefix(rule.String(), "*."), 443)
		if _, isAddress := target.Addr(); err != nil || isAddress || !strings.Contains(target.Host, ".") || strings.HasSuffix(target.Host, ".localhost") {
			continue
		}
		if source := " https://" + rule.String() + " wss://" + rule.String(); sources.Len()+len(source) <= maxSourcesBytes {
			sources.WriteString(source)
		}
	}
	return sources.String()
}

// maxSourcesBytes keeps a response's head within what proxies accept.
const maxSourcesBytes = 3000
