package project

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newFolder(t *testing.T) *os.Root {
	folder, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, folder.Close()) })
	return folder
}

func archiveOf(t *testing.T, headers ...tar.Header) *bytes.Buffer {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for _, header := range headers {
		header.Mode |= 0o644
		require.NoError(t, archive.WriteHeader(&header))
		_, err := archive.Write(make([]byte, header.Size))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return &data
}

func TestABadArchiveIsRefusedWithItsCause(t *testing.T) {
	whole := archiveOf(t, tar.Header{Name: "file", Size: 2000}).Bytes()
	for says, stream := range map[string]io.Reader{
		`"../out" is not a name within`: archiveOf(t, tar.Header{Name: "a/../../out"}),
		`"/out" is not a name within`:   archiveOf(t, tar.Header{Name: "/out"}),
		"not a file, a folder or":       archiveOf(t, tar.Header{Name: "disk", Typeflag: tar.TypeBlock}),
		`"a" twice`:                     archiveOf(t, tar.Header{Name: "a"}, tar.Header{Name: "./a"}),
		"200 folders deep":              archiveOf(t, tar.Header{Name: strings.Repeat("a/", 201) + "a"}),
		"too large":                     archiveOf(t, tar.Header{Name: "a", Size: 2 * blockBytes}, tar.Header{Name: "b"}, tar.Header{Name: "c"}),
		"invalid tar header":            strings.NewReader(strings.Repeat("text ", 200)),
		"unexpected EOF":                bytes.NewReader(whole[:1000]),
		"closed pipe":                   io.MultiReader(bytes.NewReader(whole), iotest.ErrReader(io.ErrClosedPipe)),
	} {
		assert.ErrorContains(t, Unpack(newFolder(t), stream, 3*blockBytes), says)
	}
}

func TestAFileThatGoesMidwayFailsTheCopy(t *testing.T) {
	folder := newFolder(t)
	require.NoError(t, folder.WriteFile("file", nil, 0o644))
	archiveReader, err := Open(t.Context(), folder.Name(), Own{}, false)
	require.NoError(t, err)
	defer archiveReader.Close()
	require.NoError(t, folder.Remove("file"))
	require.ErrorContains(t, archiveReader.Pack(t.Context(), io.Discard), `cannot copy "file"`)
}

func TestAFolderAboveOneOfDisClawsIsRefusedBeforeThatExists(t *testing.T) {
	folder := t.TempDir()
	_, err := Open(t.Context(), folder, Own{Folders: map[string]string{"the data": filepath.Join(folder, "not", "yet")}}, false)
	require.ErrorContains(t, err, "contains the data")
}
