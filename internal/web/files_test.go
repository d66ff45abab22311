//go:build unix

package web

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/gif"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/web/api"
)

func (f fixture) getPath(route, path string) *httptest.ResponseRecorder {
	return f.request(http.MethodGet, "/api/v1/agents/one/"+route+"?path="+url.QueryEscape(path), testToken, "")
}

func TestADownloadKeepsItsNameAndBytesAndIsNeverAPage(t *testing.T) {
	contents := map[string]string{}
	for _, name := range []string{"page.html", "a.svg", " spaced ", "spaced", "a\r\nSet-Cookie: x=1", `q"; filename=\b.exe`, "日本語 100%41#?.txt", ".env", ".tasks/fix/a.js"} {
		contents[name] = "<script>alert(1)</script>" + strings.Repeat(name, 20_000)
	}
	f, _ := withFiles(t, contents)
	for name, content := range contents {
		response := f.getPath("download", name)
		require.Equal(t, http.StatusOK, response.Code, name)
		assert.True(t, content == response.Body.String(), name)
		header := response.Header()
		assert.Regexp(t, `^[ -~]+$`, header.Get("Content-Disposition"))
		disposition, parameters, err := mime.ParseMediaType(header.Get("Content-Disposition"))
		require.NoError(t, err)
		assert.Equal(t, []string{"attachment", filepath.Base(name), "application/octet-stream", "nosniff"},
			[]string{disposition, parameters["filename"], header.Get("Content-Type"), header.Get("X-Content-Type-Options")})
		assert.Contains(t, header.Get("Content-Security-Policy"), "sandbox;")
	}
}

func TestWhatFileRefusesIsNeitherShownNorDownloadedNorListed(t *testing.T) {
	f, folder := withFiles(t, map[string]string{
		"../two/a.txt": "private", ".disclaw/home/a.txt": "private", "src/a.txt": "private", "key.txt": "private " + knownSecret,
		"big": strings.Repeat("x", 10<<20+1), knownSecret: "",
	})
	require.NoError(t, os.Symlink("src", filepath.Join(folder, "linked")))
	require.NoError(t, syscall.Mkfifo(filepath.Join(folder, "pipe"), 0o644))
	for path, cause := range map[string]string{
		"../two/a.txt": "outside", filepath.Join(folder, "src/a.txt"): "outside", "src/../.disclaw/home/a.txt": "sessions", ".DisClaw/home/a.txt": "sessions", "linked/a.txt": "link",
		"pipe": "pipe", "src": "folder", "big": "10 MB", "key.txt": "API_KEY", "gone": "no such file", "a\x00": "outside", "": "path", strings.Repeat("a/", 600): "1,024",
	} {
		for _, route := range []string{"file", "download"} {
			response := f.getPath(route, path)
			assert.Equal(t, map[bool]int{true: 404, false: 400}[path == "gone"], response.Code, path)
			assert.Contains(t, response.Body.String(), cause, path)
		}
	}
	for path, cause := range map[string]string{"..": "outside", "/": "outside", ".disclaw": "sessions", ".disclaw/home": "sessions", "linked": "link", "pipe": "no such folder"} {
		assert.Contains(t, f.getPath("files", path).Body.String(), cause, path)
	}
	var listed []string
	for _, item := range read[api.Folder](f, "/agents/one/files").Items {
		listed = append(listed, fmt.Sprint(item.Name, " ", item.Kind, " ", item.Refused != ""))
	}
	assert.Equal(t, []string{".disclaw folder true", "src folder false", "[secret API_KEY] file true", "big file true", "key.txt file false", "linked link true", "pipe special true"}, listed)
}

func TestAHugeFolderComesInPagesWithEachEntryOnce(t *testing.T) {
	contents, want := map[string]string{"many/zz/a": ""}, []string{"zz"}
	for i := range 450 {
		name := fmt.Sprintf("%c%03d", "fF"[i%2], i)
		contents["many/"+name], want = "", append(want, name)
	}
	f, _ := withFiles(t, contents)
	var names []string
	for page := (api.Folder{Page: api.Page[api.FolderEntry]{More: true}}); page.More; {
		page = read[api.Folder](f, "/agents/one/files?path=many&limit=100&after=%s", page.Next)
		require.Equal(t, len(want), page.Count)
		require.LessOrEqual(t, len(page.Items), 100)
		for _, item := range page.Items {
			names = append(names, item.Name)
		}
	}
	require.Equal(t, want, names)
}

// The fake clock stands still, so the time limit on colouring cannot leave the code plain.
func TestAFileIsShownByWhatItHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var picture bytes.Buffer
		require.NoError(t, gif.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2)), nil))
		huge := slices.Concat(picture.Bytes()[:6], []byte{255, 255, 255, 255}, picture.Bytes()[10:])
		f, _ := withFiles(t, map[string]string{
			"picture.txt": picture.String(), "huge.gif": string(huge), "fake.png": "<svg/>", "zeros": "a\x00b", "empty": "", "wide.txt": "\xff\xfea\x00", "latin.txt": "caf\xe9",
			"long.go": strings.Repeat("var a = 1\r\n", maxPageLines) + strings.Repeat("é", maxLineBytes),
		})
		for path, kind := range map[string]string{"picture.txt": "picture", "huge.gif": "binary", "fake.png": "text", "zeros": "binary", "empty": "text", "wide.txt": "text", "latin.txt": "text"} {
			assert.Equal(t, kind, read[api.File](f, "/agents/one/file?path=%s", path).Kind, path)
		}
		first, rest := read[api.File](f, "/agents/one/file?path=long.go"), read[api.File](f, "/agents/one/file?path=long.go&from=%d", maxPageLines+1)
		assert.Equal(t, []any{maxPageLines + 1, maxPageLines, false, 1, true}, []any{first.LineCount, len(first.Lines), first.Cut, len(rest.Lines), rest.Cut})
		assert.Equal(t, "var", strings.TrimSpace(first.Lines[0][0].Text))
		assert.NotEmpty(t, first.Lines[0][0].Kind)
	})
}

func TestAFoldersNextPageNamesNoSecret(t *testing.T) {
	f, _ := withFiles(t, map[string]string{knownSecret: "", "z": ""})
	next := read[api.Folder](f, "/agents/one/files?limit=1").Next
	position, err := base64.RawURLEncoding.DecodeString(next)
	require.NoError(t, err)
	assert.NotContains(t, string(position), knownSecret)
	assert.Equal(t, "z", read[api.Folder](f, "/agents/one/files?limit=1&after=%s", next).Items[0].Name)
}
