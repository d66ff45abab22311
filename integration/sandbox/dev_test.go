//go:build slow

package sandbox_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/sandbox"
)

func TestDevToolsWorkUnderTheStandardList(t *testing.T) {
	r := newRig(t, "dev")
	spec := r.spec(`set -e; exec 3>&1 >&2
		git init -q repo; git -C repo -c user.name=owner -c user.email=owner@example.test commit -qm first --allow-empty
		git clone -q repo copy
		echo 'int main(void) { return 0; }' >/tmp/c.c; make -s -C /tmp c CC=cc; /tmp/c
		python3 -m venv venv; venv/bin/pip --version
		mkdir lib; echo '{"name": "lib", "version": "1.0.0"}' >lib/package.json; echo {} >package.json
		npm install --offline --no-audit ./lib; pnpm --version; node -e 'os.networkInterfaces()'
		echo 'package main; func main() {}' >main.go; go run main.go
		curl --version; jq -n 1; rg -q main main.go; ps
		test -x /usr/local/bin/claude; echo done >&3`)
	spec.Seccomp, spec.Shell = "standard", true
	spec.Env = append(spec.Env, "HOME=/workspace")
	spec.Limits = sandbox.Limits{MemoryMB: 1024, CPUs: 2, Processes: 256, TmpMB: 256}
	output, exit := r.run(spec)
	assert.Equal(t, "done", output, exit.Stderr)
}
