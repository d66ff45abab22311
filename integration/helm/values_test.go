//go:build kubernetes

package helm_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func render(values ...string) (string, error) {
	args := []string{"template", "disclaw", chart(), "--set=image=registry.test/disclaw:1,registry=registry.test"}
	for _, value := range values {
		args = append(args, "--set-json="+value)
	}
	output, err := exec.Command("helm", args...).CombinedOutput()
	return string(output), err
}

func TestWrongValuesAreRefusedByName(t *testing.T) {
	for value, want := range map[string]string{
		`replicas=2`:                              "'replicas' not allowed",
		`data.sise="1Gi"`:                         "'sise' not allowed",
		`networkLock="none"`:                      "'interface', 'policy'",
		`secret=null`:                             "missing property 'secret'",
		`settings={"streaming":false}`:            "/settings': got object, want string",
		`settings="runtime: docker"`:              "settings has the key `runtime`",
		`settings="{streaming: false}"`:           "Write one key a line",
		`profiles={"../.env":"x"}`:                "../.env",
		`data.existingClaim="disclaw-workspaces"`: "name the same claim",
	} {
		output, err := render(value)
		assert.Error(t, err, value)
		assert.Contains(t, output, want)
	}
	output, err := exec.Command("helm", "template", chart()).CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), "is not set. Run `disclaw push REGISTRY")
}

func TestNothingIsExposedUnlessAsked(t *testing.T) {
	plain, err := render(`settings="access: {admins: [123456789012345678]}"`)
	require.NoError(t, err, plain)
	assert.Contains(t, plain, "127.0.0.1:7878")
	assert.NotContains(t, plain, "kind: Service\n")
	assert.Contains(t, plain, "123456789012345678", "ids are not rounded")

	exposed, err := render("expose=true", `data.existingClaim="mine"`, `workspaces.existingClaim="ours"`, `settings="{}"`)
	require.NoError(t, err, exposed)
	assert.Contains(t, exposed, "0.0.0.0:7878")
	assert.Contains(t, exposed, "kind: Service\n")
	assert.NotContains(t, exposed, "kind: PersistentVolumeClaim")
	assert.Contains(t, exposed, `claim: \"ours\"`)
}
