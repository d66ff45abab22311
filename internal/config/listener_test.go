package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestComposeMovesTheListenerButDoesNotSwitchItOn(t *testing.T) {
	for settings, want := range map[string]string{"": "0.0.0.0:9000", "listen: 127.0.0.1:7878": "0.0.0.0:9000", "listen: off": ""} {
		assert.Equal(t, want, load(t, source(t, files{"disclaw.yaml": settings}, "DISCLAW_LISTEN=0.0.0.0:9000")).Listen, settings)
	}
}

func TestPublicURLIsSpelledAsABrowserSpellsAnOrigin(t *testing.T) {
	for written, want := range map[string]string{
		"https://Bot.Example.com/": "https://bot.example.com", "https://bot.example.com:443": "https://bot.example.com",
		"http://nas:7878": "http://nas:7878", "http://nas:80": "http://nas",
	} {
		assert.Equal(t, want, load(t, source(t, files{"disclaw.yaml": "public_url: " + written})).PublicURL)
	}
	for _, written := range []string{"bot.example.com", "https://example.com/bot", "https://me:pw@example.com", "ftp://example.com", "https://"} {
		_, err := Load(source(t, files{"disclaw.yaml": "public_url: " + written}))
		assert.ErrorContains(t, err, "disclaw.yaml:1: public_url is not a site's address", written)
	}
}

func TestUnderComposePreviewsUseThePublishedPort(t *testing.T) {
	for settings, want := range map[string]string{
		"": "0.0.0.0:9000", "listen: off": "0.0.0.0:9000", "preview_listen: off": "", "preview_listen: 9001": "0.0.0.0:9000",
	} {
		cfg := load(t, source(t, files{"disclaw.yaml": settings}, "DISCLAW_LISTEN=0.0.0.0:9000"))
		assert.Equal(t, want, cfg.PreviewListen, settings)
		assert.Equal(t, !strings.Contains(settings, "off"), cfg.SharesListener(), settings)
	}
}

func TestAPreviewURLThatCannotKeepPreviewsApartIsRefused(t *testing.T) {
	const good = "preview_url: https://Nas.example:8443/\n"
	assert.Equal(t, "https://nas.example:8443", load(t, source(t, files{"disclaw.yaml": good + "public_url: https://nas.example"})).PreviewURL)
	for settings, want := range map[string]string{
		"preview_url: http://nas:7979":                           "needs HTTPS",
		"preview_url: https://*.example.com":                     "takes one address",
		"preview_url: https://nas:1, https://nas:2":              "takes one address",
		"preview_url: https://example.com/previews":              "is not a site's address",
		good + "public_url: https://nas.example:8443":            "is the same as public_url",
		"preview_url: https://nas\npublic_url: https://nas:8443": "needs a port",
		good + "preview_listen: off":                             "is set, but preview_listen is off",
	} {
		_, err := Load(source(t, files{"disclaw.yaml": settings}))
		assert.ErrorContains(t, err, "disclaw.yaml:1: preview_url "+want, settings)
	}
}
