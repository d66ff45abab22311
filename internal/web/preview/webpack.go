package preview

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// socketScript sends a WebSocket for the app's port to the page's own origin.
const socketScript = `<script>
WebSocket = new Proxy(WebSocket, {
  construct(target, [address, ...rest], newTarget) {
    const url = new URL(address, location.href);
    if (url.port === '%d' && [location.hostname, 'localhost', '127.0.0.1'].includes(url.hostname)) {
      address = location.origin.replace('http', 'ws') + url.pathname + url.search;
    }
    return Reflect.construct(target, [address, ...rest], newTarget);
  },
});
document.currentScript.remove();
</script>`

var doctype = regexp.MustCompile(`(?i)<!doctype[^>]*>`)

// addSocketScript is for webpack's development server, which is built on Express and writes its
// own port into the page's code. Vite and Next.js use the page's port, and their pages stay as they are.
func (e exchange) addSocketScript(response *http.Response) {
	header := response.Header
	if !isNavigation(response.Request) || response.StatusCode != http.StatusOK || header.Get("X-Powered-By") != "Express" ||
		!strings.HasPrefix(header.Get("Content-Type"), "text/html") || header.Get("Content-Encoding") != "" {
		return
	}
	script := fmt.Sprintf(socketScript, e.Port)
	// One read, so that a streamed page is not held up. An error comes again with the next.
	start := make([]byte, 4<<10)
	n, _ := response.Body.Read(start)
	page := io.MultiReader(bytes.NewReader(start[:n]), response.Body)
	// The script must run before the app's. Anything before a doctype would change how the page is laid out.
	before := page
	if at := doctype.FindIndex(start[:n]); at != nil {
		before = io.LimitReader(page, int64(at[1]))
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(before, strings.NewReader(script), page), response.Body}
	if response.ContentLength >= 0 {
		response.ContentLength += int64(len(script))
		header.Set("Content-Length", strconv.FormatInt(response.ContentLength, 10))
	}
}
