package docker

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/disclaw/disclaw/images"
)

func field(number protowire.Number, value string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), value))
}

func trace(status string) string {
	return `{"id": "moby.buildkit.trace", "aux": "` + base64.StdEncoding.EncodeToString([]byte(status)) + `"}`
}

func TestEveryBuilderGivesTheStepsAndTheFailedOnesOutput(t *testing.T) {
	build, err := images.Recipe{Base: "minimal", Added: []string{"absent"}}.Build()
	require.NoError(t, err)
	started := func(digest, name, failure string) string {
		return trace(field(1, field(1, digest)+field(3, name)+field(5, "")+field(7, failure)))
	}
	logged := func(digest, text string) string { return trace(field(3, field(1, digest)+field(4, text))) }
	for builder, output := range map[string]string{
		"BuildKit": started("from", "[base 1/3] FROM debian", "") + started("cli", "[cli 3/3] RUN npm pack", "") +
			started("apt", "[minimal 1/3] RUN apt-get", "") + started("guest", "[guest 4/6] RUN go build", "") +
			logged("apt", "E: Unable to locate package absent\n") + logged("guest", "E: unrelated\n") + trace("\xff") +
			started("guest", "[guest 4/6] RUN go build", "context canceled") + started("apt", "[minimal 1/3] RUN apt-get", "exit code: 100"),
		"Podman": `{"stream": "[1/4] STEP 1/4: FROM node\n"} {"stream": "E: unrelated\n"} {"stream": "[4/4] STEP 2/4: RUN apt-get\n"}
			{"stream": "E: Unable to locate package absent\n"}`,
	} {
		var steps []string
		err := followBuild(strings.NewReader(output+`{"errorDetail": {"message": "exit code: 100"}}`), build, func(step string) { steps = append(steps, step) })
		assert.Equal(t, []string{"Step 1 of 8: downloading the claude CLI", "Step 6 of 8: installing the agent's packages"}, steps, builder)
		require.ErrorContains(t, err, "installing the agent's packages: exit code: 100", builder)
		assert.Equal(t, "Unable to locate package absent", images.AptErrors(err.Error()), builder)
	}
}

func TestAnEngineThatRecommendsBuildKitGetsIt(t *testing.T) {
	for recommended, want := range map[string]string{"": "1", "1": "1", "2": "2"} {
		f, s := newFakeDaemon(t)
		f.builder = recommended
		f.outcome <- ""
		_, err := s.Image(t.Context(), minimal, nil)
		require.NoError(t, err)
		assert.Equal(t, want, f.lastBuild.Load().FormValue("version"))
		assert.EqualValues(t, 1, f.builds.Load())
	}
}
