package seccomp

import "regexp"

var clone3Rule = regexp.MustCompile(`("names":\s*\[\s*"clone3"\s*\],\s*"action":\s*)"SCMP_ACT_ERRNO",\s*"errnoRet":\s*38`)

// ForGVisor returns a list that also allows clone3. The C library falls back to clone only on
// ENOSYS, and gVisor refuses every call with EPERM, so no thread could start. A filter cannot see
// the flags of clone3, so on the host's kernel this would open the way to new namespaces. Under
// gVisor the call never reaches that kernel.
func ForGVisor(profile string) string {
	return clone3Rule.ReplaceAllString(profile, `$1"SCMP_ACT_ALLOW"`)
}
