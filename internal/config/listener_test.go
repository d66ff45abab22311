package config

import (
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
