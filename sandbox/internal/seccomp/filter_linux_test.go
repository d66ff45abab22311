package seccomp

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	moby "github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

var auditValues = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// allNumbers reads every call of an architecture from the source of golang.org/x/sys.
func allNumbers(t *testing.T, arch string) map[string]uint32 {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "golang.org/x/sys/unix").Output()
	require.NoError(t, err)
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "zsysnum_linux_"+arch+".go"))
	require.NoError(t, err)
	numbers := map[string]uint32{}
	for _, match := range regexp.MustCompile(`SYS_(\w+) += (\d+)`).FindAllStringSubmatch(string(source), -1) {
		number, err := strconv.Atoi(match[2])
		require.NoError(t, err)
		numbers[strings.ToLower(match[1])] = uint32(number)
	}
	require.Greater(t, len(numbers), 300)
	return numbers
}

func TestNumbersAreDerivedFromTheKernels(t *testing.T) {
	numbers := map[string]map[string]uint32{}
	for arch := range auditValues {
		numbers[arch] = allNumbers(t, arch)
		maps.DeleteFunc(numbers[arch], func(name string, _ uint32) bool { return !strings.Contains(strict+standard, `"`+name+`"`) })
	}
	want, err := json.MarshalIndent(numbers, "", "\t")
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile("numbers.json", append(want, '\n'), 0o644))
		return
	}
	require.JSONEq(t, string(want), string(numbersJSON), "run go generate")
}

// interpreter runs a filter as the kernel would. The library's machine loads words big-endian.
func interpreter(t *testing.T, filter []byte) func(arch, number uint32, argument uint64) uint32 {
	raw := make([]bpf.RawInstruction, len(filter)/8)
	require.LessOrEqual(t, len(raw), unix.BPF_MAXINSNS)
	_, err := binary.Decode(filter, binary.LittleEndian, raw)
	require.NoError(t, err)
	program, _ := bpf.Disassemble(raw)
	machine, err := bpf.NewVM(program)
	require.NoError(t, err)
	return func(arch, number uint32, argument uint64) uint32 {
		call, err := binary.Append(nil, binary.BigEndian, [16]uint32{number, arch, 4: uint32(argument), uint32(argument >> 32)})
		require.NoError(t, err)
		verdict, err := machine.Run(call)
		require.NoError(t, err)
		return uint32(verdict)
	}
}

// verdict reads the list with Docker's own types. listed is false if no rule names the call.
func verdict(profile moby.Seccomp, arch, name string, argument uint64) (_ uint32, listed bool) {
	for _, rule := range profile.Syscalls {
		if !slices.Contains(rule.Names, name) || rule.Includes != nil && !slices.Contains(rule.Includes.Arches, arch) {
			continue
		}
		listed = true
		if slices.ContainsFunc(rule.Args, func(c specs.LinuxSeccompArg) bool {
			return c.Op == specs.OpEqualTo && argument != c.Value || c.Op == specs.OpMaskedEqual && argument&c.Value != c.ValueTwo
		}) {
			continue
		}
		if rule.Action == specs.ActAllow {
			return unix.SECCOMP_RET_ALLOW, true
		}
		return unix.SECCOMP_RET_ERRNO | uint32(*rule.ErrnoRet), true
	}
	return unix.SECCOMP_RET_ERRNO | uint32(*profile.DefaultErrnoRet), listed
}

func TestAFilterAllowsAndRefusesExactlyWhatItsListSays(t *testing.T) {
	const unknown = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	arguments := []uint64{1<<32 | unix.AF_INET}
	for i := range 64 { // every family, and every flag of clone
		arguments = append(arguments, uint64(i), 1<<i)
	}
	for name, text := range map[string]string{"strict": strict, "standard": standard} {
		var profile moby.Seccomp
		require.NoError(t, json.Unmarshal([]byte(text), &profile))
		filter, err := Filter(name)
		require.NoError(t, err)
		run := interpreter(t, filter)
		for arch, audit := range auditValues {
			calls, newest := map[uint32]string{}, uint32(0)
			for call, number := range allNumbers(t, arch) {
				calls[number] = call
				if _, listed := verdict(profile, arch, call, 0); listed {
					newest = max(newest, number)
				}
			}
			for number := range newest + 100 {
				tried := arguments[:3]
				if calls[number] == "socket" || calls[number] == "clone" {
					tried = arguments
				}
				for _, argument := range tried {
					want, _ := verdict(profile, arch, calls[number], argument)
					if number > newest {
						want = unknown
					}
					require.Equal(t, want, run(audit, number, argument), "%s on %s: call %d, %s(%#x)", name, arch, number, calls[number], argument)
				}
			}
		}
		const x32 = 0x40000000
		require.Equal(t, unknown, run(unix.AUDIT_ARCH_X86_64, x32, 0))
		for _, other := range []uint32{unix.AUDIT_ARCH_I386, unix.AUDIT_ARCH_ARM, 0} {
			require.Equal(t, uint32(unix.SECCOMP_RET_KILL_PROCESS), run(other, 0, 0))
		}
	}
}

func TestAListThatCannotBeCompiledExactlyIsRefused(t *testing.T) {
	for rule, want := range map[string]string{
		`"action": "SCMP_ACT_LOG"`:                                          "SCMP_ACT_LOG",
		`"action": "SCMP_ACT_ALLOW", "args": [{"op": "SCMP_CMP_LT"}]`:       "SCMP_CMP_LT",
		`"action": "SCMP_ACT_ALLOW", "args": [{}, {}]`:                      "one condition",
		`"action": "SCMP_ACT_ALLOW", "includes": {"caps": ["CAP_SYS_BPF"]}`: "caps",
	} {
		_, err := compile(`{"defaultAction": "SCMP_ACT_ERRNO", "syscalls": [{"names": ["read"], ` + rule + `}]}`)
		require.ErrorContains(t, err, want)
	}
	_, err := Filter("loose")
	require.ErrorContains(t, err, "use strict or standard")
}
