package config

import (
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/internal/textfile"
)

// The listeners' addresses, unless the operator names others.
const (
	DefaultListen        = "127.0.0.1:7878"
	DefaultPreviewListen = "127.0.0.1:7979"
)

func (l *loader) readListeners() {
	l.Listen = l.address(l.doc.Position("listen"), "listen", l.Listen)
	l.PreviewListen = l.address(l.doc.Position("preview_listen"), "preview_listen", l.PreviewListen)
	// Compose moves the listeners to where its one published port leads, but does not switch them on.
	// With a second port, `docker compose up` would fail wherever that is taken.
	if override := l.env.get("DISCLAW_LISTEN"); override.Value != "" {
		address := l.address(override.Position, "DISCLAW_LISTEN", override.Value)
		if l.Listen != "" {
			l.Listen = address
		}
		if l.PreviewListen != "" {
			l.PreviewListen = address
		}
	}
	l.PublicURL = l.at("public_url").origin(l.PublicURL, "https://disclaw.example.com")
	l.readPreviewURL()
}

const examplePreviewURL = "https://machine.tailnet.ts.net:8443"

// readPreviewURL refuses an address at which a browser could not keep previews apart.
func (l *loader) readPreviewURL() {
	at := l.at("preview_url")
	if strings.ContainsAny(l.PreviewURL, "*{, ") {
		at.reject("preview_url takes one address, since previews on several ports or names of one domain could set each other's cookies.",
			"Write one like "+examplePreviewURL+". A browser then shows one preview at a time.")
		return
	}
	switch l.PreviewURL = at.origin(l.PreviewURL, examplePreviewURL); {
	case l.PreviewURL == "":
	case !strings.HasPrefix(l.PreviewURL, "https://"):
		at.reject("preview_url needs HTTPS, without which a browser does not erase one preview's data before it shows the next.",
			"Put a proxy with TLS in front, as docs/previews.md shows.")
	case l.PreviewURL == l.PublicURL:
		at.reject("preview_url is the same as public_url, so an agent's page could read the dashboard's login.", "Give one of them another port or name.")
	case strings.HasPrefix(l.PublicURL, l.PreviewURL+":"): // A proxy that leaves the port out of Host would mix the two up.
		at.reject("preview_url needs a port, since it has the same name as public_url.", "Give the previews the port, and the dashboard 443.")
	case l.PreviewListen == "":
		at.reject("preview_url is set, but preview_listen is off.", "Remove one of the two.")
	}
}

// origin spells a site's address as a browser does. It returns "" for none, and for a mistake.
func (e entry) origin(written, example string) string {
	if written == "" {
		return ""
	}
	u, err := url.Parse(written)
	if err != nil || !isWeb(u) || !strings.EqualFold(strings.TrimRight(written, "/"), u.Scheme+"://"+u.Host) {
		e.reject(e.key+" is not a site's address.", "Write one like "+example+", with no path.")
		return ""
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.ToLower(strings.TrimSuffix(u.Host, usualPort))
}

// SharesListener reports whether previews are served on the dashboard's port, under names of their own.
func (s Settings) SharesListener() bool {
	return s.Listen != "" && s.Listen == s.PreviewListen && !strings.HasSuffix(s.Listen, ":0")
}

func (l *loader) address(at textfile.Position, name, written string) string {
	if strings.EqualFold(written, "off") || strings.EqualFold(written, "false") {
		return ""
	}
	if !strings.Contains(written, ":") {
		written = "127.0.0.1:" + written
	}
	_, port, splitErr := net.SplitHostPort(written)
	if _, err := strconv.ParseUint(port, 10, 16); splitErr != nil || err != nil {
		l.mistakes.Add(at, name+" is not an address.", "Write a host and port such as "+DefaultListen+", or off.")
	}
	return written
}
