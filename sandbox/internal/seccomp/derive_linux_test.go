package seccomp

import (
	"encoding/json"
	"flag"
	"os"
	"path"
	"slices"
	"syscall"
	"testing"

	moby "github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the profiles")

var neverNeeded = []string{
	"ptrace", "process_vm_*", // reaching into other processes
	"name_to_handle_at", "modify_ldt", "vmsplice", "personality", "remap_file_pages", // common parts of kernel exploits
	"mq_*", "io_*", // POSIX message queues and asynchronous I/O: much kernel code, few users
	"ipc",        // only 32-bit programs reach System V IPC this way
	"socketcall", // would get around the rule on socket families
}

var neededOnlyByTools = []string{
	"link*", "symlink*", "mknod*", "*setxattr*", // leave more than plain files in a workspace
	"splice", "tee",
	"msg*", "sem*", "shm*", // System V IPC, for databases; each container has its own namespace of it
}

func derive(removed []string, families ...uint64) *moby.Seccomp {
	profile := moby.DefaultProfile()
	// Without sub-architectures, the 32-bit entrances to the kernel are shut.
	profile.ArchMap = []moby.Architecture{{Arch: specs.ArchX86_64}, {Arch: specs.ArchAARCH64}}
	profile.Syscalls = slices.DeleteFunc(profile.Syscalls, func(rule *moby.Syscall) bool {
		rule.Names = slices.DeleteFunc(rule.Names, func(name string) bool {
			return name == "socket" || slices.ContainsFunc(removed, func(pattern string) bool {
				matched, _ := path.Match(pattern, name)
				return matched
			})
		})
		return len(rule.Names) == 0 || !applies(rule.Includes)
	})
	for _, family := range families {
		profile.Syscalls = append(profile.Syscalls, &moby.Syscall{LinuxSyscall: specs.LinuxSyscall{
			Names: []string{"socket"}, Action: specs.ActAllow,
			Args: []specs.LinuxSeccompArg{{Index: 0, Value: family, Op: specs.OpEqualTo}},
		}})
	}
	return profile
}

// applies reports whether a rule is for a container without capabilities on amd64 or arm64.
func applies(only *moby.Filter) bool {
	return only == nil || len(only.Caps) == 0 &&
		(len(only.Arches) == 0 || slices.Contains(only.Arches, "amd64") || slices.Contains(only.Arches, "arm64"))
}

func TestProfilesAreDerivedFromTheDefault(t *testing.T) {
	for name, profile := range map[string]*moby.Seccomp{
		"strict": derive(slices.Concat(neverNeeded, neededOnlyByTools), syscall.AF_UNIX, syscall.AF_INET, syscall.AF_INET6),
		// Development servers list the network devices, which takes netlink.
		"standard": derive(neverNeeded, syscall.AF_UNIX, syscall.AF_INET, syscall.AF_INET6, syscall.AF_NETLINK),
	} {
		want, err := json.MarshalIndent(profile, "", "\t")
		require.NoError(t, err)
		if *update {
			require.NoError(t, os.WriteFile(name+".json", append(want, '\n'), 0o644))
			continue
		}
		got, err := Profile(name)
		require.NoError(t, err)
		require.JSONEq(t, string(want), got, "run go generate")
	}
}
