package web

import (
	"io/fs"
	"net/http"
	"os"
	"path"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDashboardsFilesAreServedWholeAndMakeNoMarkup(t *testing.T) {
	s := newBareServer(t)
	reference := regexp.MustCompile(`from ?["'](\.[^"']+)["']|["'](/dashboard/[^"']+)["']`)
	var references int
	require.NoError(t, fs.WalkDir(os.DirFS("."), "dashboard", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) == ".ts" {
			return err
		}
		response := s.request(http.MethodGet, "/"+name, "", "")
		assert.Equal(t, http.StatusOK, response.Code, "%s is not embedded", name)
		assert.NotEmpty(t, response.Header().Get("Content-Type"), name)
		if path.Dir(name) != "dashboard/preact" {
			assert.NotRegexp(t, `(?i)innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|\beval\(`, response.Body.String(), name)
		}
		for _, match := range reference.FindAllStringSubmatch(response.Body.String(), -1) {
			target := match[2]
			if target == "" {
				target = path.Join("/", path.Dir(name), match[1])
			}
			references++
			assert.Equal(t, http.StatusOK, s.request(http.MethodGet, target, "", "").Code, "%s needs %s", name, target)
		}
		return nil
	}))
	assert.NotZero(t, references)

	assert.Equal(t, "text/html; charset=utf-8", s.request(http.MethodGet, "/", "", "").Header().Get("Content-Type"))
	assert.Equal(t, "text/javascript; charset=utf-8", s.request(http.MethodGet, "/dashboard/main.js", "", "").Header().Get("Content-Type"))
	for _, missing := range []string{"/dashboard/lib", "/dashboard/none.js", "/dashboard/..%2Fauth.go", "/other"} {
		assert.Equal(t, http.StatusNotFound, s.request(http.MethodGet, missing, "", "").Code, missing)
	}
}
