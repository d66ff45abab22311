package orchestrator

import (
	_ "embed"
	"strings"
)

// FillScript begins the script of a job that checks a repository out. It brings the submodules and the LFS files.
//
//go:embed fill.sh
var FillScript string

// ReadCloned reads the output of such a job. The records that the job adds to those of FillScript go to other.
func ReadCloned(output []byte, other func(kind, value string)) (cloned Cloned) {
	for fields := strings.Split(string(output), "\x00"); len(fields) > 3; fields = fields[3:] {
		switch kind, path, from := fields[0], fields[1], fields[2]; kind {
		case "submodule":
			cloned.MissingSubmodules = append(cloned.MissingSubmodules, Submodule{Path: path, Address: from})
		case "lfs":
			cloned.MissingFiles = append(cloned.MissingFiles, path)
		default:
			other(kind, path)
		}
	}
	return cloned
}
