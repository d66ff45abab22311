package seccomp

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/opencontainers/runtime-spec/specs-go"
	"github.com/stretchr/testify/require"
)

func TestGVisorsListsDifferInClone3Alone(t *testing.T) {
	for _, list := range []string{strict, standard} {
		var want, got specs.LinuxSeccomp
		require.NoError(t, json.Unmarshal([]byte(list), &want))
		require.NoError(t, json.Unmarshal([]byte(ForGVisor(list)), &got))
		at := slices.IndexFunc(want.Syscalls, func(rule specs.LinuxSyscall) bool { return slices.Contains(rule.Names, "clone3") })
		require.Equal(t, specs.ActErrno, want.Syscalls[at].Action)
		want.Syscalls[at] = specs.LinuxSyscall{Names: []string{"clone3"}, Action: specs.ActAllow}
		require.Equal(t, want, got)
	}
}
