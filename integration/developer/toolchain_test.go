//go:build integration

package developer_test

import (
	_ "embed"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

var (
	//go:embed testdata/install.sh
	installScript string
	//go:embed testdata/native.sh
	nativeScript string
)

func TestTheDevImageHasALaptopsTools(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout})
	f.Serve()
	f.NewAgent(agent, "developer")
	f.WriteFile(f.Path(agent, "native.sh"), nativeScript)
	const programs = "g++ pkg-config tree patch zip file less bc xxd sqlite3 git-lfs gh initdb pg_ctl psql yarn pnpx corepack uv uvx pipx column wget rsync"
	answer, _ := f.Begin(agent, harness.Shell("bash native.sh", "echo crème brûlée | sed 's/[èé]/e/g'", "type "+programs+" >/dev/null && echo all there")).End("✅")
	require.Regexp(t, `(?s)node 42\s+python module.*creme brûlee.*all there`, answer)
}

func TestPackageCachesLastAndStayOutOfCheckpoints(t *testing.T) {
	t.Parallel()
	packages := newRegistry(t)
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout + packages.setting()})
	f.Serve()
	f.NewAgent(agent, "developer")
	f.WriteFile(f.Path(agent, "install.sh"), installScript)
	for turn := range 2 {
		// No checkpoint holds .venv, so only a cache could count as a change.
		exchange := f.Begin(agent, harness.Shell(fmt.Sprintf("bash install.sh %s /workspace/.venv/%d", packages.host, turn)))
		if turn == 0 {
			exchange.Click(packages.host, "Always allow")
		}
		answer, _ := exchange.End("✅")
		require.Regexp(t, `(?s)npm hello\s+pnpm hello.*yarn hello\s+pip hello\s+uv hello\s+go hello`, answer)
		require.Equal(t, turn == 0, packages.downloads.Swap(0) > 0, "only the first turn downloads")
	}
	for _, post := range f.Discord.BotMessages(agent) {
		for _, button := range post.Buttons {
			require.NotEqual(t, "Undo", button.Label)
		}
	}
}

func TestAnAgentWithoutAShellReadsAPDFsPages(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout})
	f.Serve()
	f.NewAgent(agent, "sandboxed")
	f.WriteFile(f.Path(agent, "blank.pdf"), "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"+
		"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n")
	answer := f.Ask(agent, simmodel.Steps(simmodel.Call("Read", map[string]string{"file_path": "/workspace/blank.pdf", "pages": "1"}), simmodel.EchoResults()))
	require.Contains(t, answer, "PDF pages extracted: 1 page")
}
