package preview

import (
	"fmt"
	"io"
	"net/http"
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

// addSocketScript is for webpack's development server, which is built on Express and writes its
// own port into the page's code. Vite and Next.js use the page's port, and their pages stay as they are.
// The script goes last, which needs no parsing or buffering: a socket that was opened earlier is tried again.
func (e exchange) addSocketScript(response *http.Response) {
	header := response.Header
	if !isNavigation(response.Request) || response.StatusCode != http.StatusOK || header.Get("X-Powered-By") != "Express" ||
		!strings.HasPrefix(header.Get("Content-Type"), "text/html") || header.Get("Content-Encoding") != "" {
		return
	}
	script := fmt.Sprintf(socketScript, e.Port)
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(response.Body, strings.NewReader(script)), response.Body}
	if response.ContentLength >= 0 {
		response.ContentLength += int64(len(script))
		header.Set("Content-Length", strconv.FormatInt(response.ContentLength, 10))
	}
}
