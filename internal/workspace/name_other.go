//go:build !windows

package workspace

import "syscall"

// errImpossibleName is the answer to a name that no file can have.
const errImpossibleName = syscall.ENAMETOOLONG
