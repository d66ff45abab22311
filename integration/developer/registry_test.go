//go:build integration || slow

package developer_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

// A registry offers one package, "greeting", to npm, pip and Go.
type registry struct {
	// host is a name and port that only DisClaw's private_hosts can resolve.
	host             string
	downloads, pings atomic.Int32
}

func newRegistry(t *testing.T) *registry {
	t.Helper()
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r := &registry{host: fmt.Sprintf("registry.test:%d", server.Listener.Addr().(*net.TCPAddr).Port)}

	page := func(path, contentType, text string) {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, text)
		})
	}
	archive := func(path string, data []byte) {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
			r.downloads.Add(1)
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
			_, _ = w.Write(data)
		})
	}
	mux.HandleFunc("GET /ping", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "pong %d\n", r.pings.Add(1)) })

	tarball := tarGz(t, files{
		"package/package.json": `{"name": "greeting", "version": "1.0.0"}`,
		"package/index.js":     `module.exports = "hello"`,
	})
	sum := sha512.Sum512(tarball)
	archive("/npm/greeting/-/greeting-1.0.0.tgz", tarball)
	page("/npm/greeting", "application/json", fmt.Sprintf(`{"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {
		"name": "greeting", "version": "1.0.0",
		"dist": {"tarball": "http://%s/npm/greeting/-/greeting-1.0.0.tgz", "integrity": "sha512-%s"}}}}`,
		r.host, base64.StdEncoding.EncodeToString(sum[:])))

	const wheel = "greeting-1.0.0-py3-none-any.whl"
	page("/simple/greeting/", "text/html", `<!DOCTYPE html><a href="/wheels/`+wheel+`">`+wheel+`</a>`)
	archive("/wheels/"+wheel, zipped(t, files{
		"greeting.py":                       `TEXT = "hello"`,
		"greeting-1.0.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0.0\n",
		"greeting-1.0.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"greeting-1.0.0.dist-info/RECORD":   "",
	}))

	const versions, goMod = "/go/example.test/greeting/@v/", "module example.test/greeting\n"
	page(versions+"list", "text/plain", "v1.0.0\n")
	page(versions+"v1.0.0.info", "application/json", `{"Version": "v1.0.0"}`)
	page(versions+"v1.0.0.mod", "text/plain", goMod)
	archive(versions+"v1.0.0.zip", zipped(t, files{
		"example.test/greeting@v1.0.0/go.mod":      goMod,
		"example.test/greeting@v1.0.0/greeting.go": "package greeting\n\nconst Text = \"hello\"\n",
	}))
	return r
}

// setting is the line of disclaw.yaml that makes the registry's name known.
func (r *registry) setting() string { return `private_hosts: ["` + r.host + `=127.0.0.1"]` + "\n" }

func (f files) fs() fs.FS {
	tree := fstest.MapFS{}
	for path, text := range f {
		tree[path] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	return tree
}

func tarGz(t *testing.T, content files) []byte {
	t.Helper()
	var data bytes.Buffer
	packer := gzip.NewWriter(&data)
	archive := tar.NewWriter(packer)
	require.NoError(t, archive.AddFS(content.fs()))
	require.NoError(t, archive.Close())
	require.NoError(t, packer.Close())
	return data.Bytes()
}

// zipped writes no entries for folders, which Go refuses in a module.
func zipped(t *testing.T, content files) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for path, text := range content {
		file, err := archive.Create(path)
		require.NoError(t, err)
		_, err = fmt.Fprint(file, text)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return data.Bytes()
}
