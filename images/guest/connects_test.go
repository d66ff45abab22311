//go:build linux

package main

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestAStrictPtraceScopeIsNamed(t *testing.T) {
	check := func(scope string) error {
		return checkMemoryAccess(fstest.MapFS{"sys/kernel/yama/ptrace_scope": {Data: []byte(scope + "\n")}})
	}
	require.NoError(t, checkMemoryAccess(fstest.MapFS{}))
	require.NoError(t, check("0"))
	require.NoError(t, check("1"))
	require.ErrorContains(t, check("2"), "ptrace_scope is 2")
	require.ErrorContains(t, check("3"), "ptrace_scope is 3")
}
