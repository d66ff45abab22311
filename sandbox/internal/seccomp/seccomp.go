// Package seccomp holds the lists of system calls that a container may make.
//
// Both are Docker's default list with calls taken out; derive_linux_test.go says which and why.
// They are kept as files because the library that knows the default builds on Linux only.
package seccomp

import (
	_ "embed"
	"fmt"
)

//go:generate go test -run TestProfilesAreDerivedFromTheDefault -update
//go:generate go test -run TestNumbersAreDerivedFromTheKernels -update

var (
	//go:embed strict.json
	strict string
	//go:embed standard.json
	standard string
)

// Profile returns the named list as the JSON that Docker takes.
func Profile(name string) (string, error) {
	switch name {
	case "strict":
		return strict, nil
	case "standard":
		return standard, nil
	}
	return "", fmt.Errorf("there is no seccomp list %q: use strict or standard", name)
}
