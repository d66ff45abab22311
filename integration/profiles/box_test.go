//go:build integration

package profiles_test

import (
	_ "embed"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

//go:embed testdata/probe.c
var probe string

func TestEachSeccompListBlocksWhatItClaims(t *testing.T) {
	t.Parallel()
	const byBoth = `mount unshare setns chroot keyctl io_uring_setup ptrace process_vm_readv process_vm_writev name_to_handle_at
		vmsplice personality remap_file_pages mq_open io_setup AF_PACKET AF_ALG AF_VSOCK`
	const byStrict = " linkat symlinkat mknodat fsetxattr splice tee msgsnd semop shmat AF_NETLINK"
	f := newFixture(t, "extends: developer")
	write(t, filepath.Join(f.folder, "probe.c"), probe)
	assert.ElementsMatch(t, strings.Fields(byBoth), f.shell("standard", "make -s probe CC=cc; ./probe"))
	assert.ElementsMatch(t, strings.Fields(byBoth+byStrict), f.shell("strict", "./probe"))
}

func TestDevToolsWorkUnderTheStandardList(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "extends: developer")
	assert.Equal(t, []string{"first", "npm", "pip"}, f.shell("standard", `
		git init -q repo; git -C repo -c user.name=owner -c user.email=owner@example.test commit -qm first --allow-empty
		git clone -q repo copy; git -C copy log --format=%s

		mkdir lib; echo '{"name": "lib", "version": "1.0.0"}' >lib/package.json; echo 'console.log("npm")' >lib/index.js
		echo {} >package.json; npm install --offline --no-audit ./lib >&2; node -e 'os.networkInterfaces(); require("lib")'

		mkdir lib-1.dist-info; echo 'print("pip")' >lib.py; touch lib-1.dist-info/RECORD
		printf 'Metadata-Version: 2.1\nName: lib\nVersion: 1\n' >lib-1.dist-info/METADATA
		printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >lib-1.dist-info/WHEEL
		python3 -m zipfile -c lib-1-py3-none-any.whl lib.py lib-1.dist-info
		python3 -m venv venv; venv/bin/pip install -q --no-index ./*.whl; venv/bin/python -I -m lib

		echo 'package main; func main() {}' >main.go; go tool compile main.go
		{ pnpm --version; curl --version; jq -n 1; rg -q main main.go; ps; } >&2`))
}

func TestAProfileGetsItsPackagesAndSteps(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `
extends: sandboxed
image:
  packages: [hello]
  steps:
    - |
      greeting="$(hello)"
      echo "$greeting" >/opt/greeting
`)
	assert.Equal(t, []string{"Hello,", "world!", "again"}, f.shell("strict", "cat /opt/greeting; hello -g again"))
}
