//go:build !unix

package setup

import "os"

func handOver(*os.File, ...string) error { return nil }
