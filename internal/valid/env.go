package valid

import (
	"path"
	"slices"
	"strings"
)

// EnvFile reports whether a file's lower-case name is one under which people keep variables.
func EnvFile(name string) bool { return path.Ext(name) == ".env" || strings.HasPrefix(name, ".env.") }

// SecretEnvFile is EnvFile without the templates, such as .env.example and example.env, which are meant to be shared.
func SecretEnvFile(name string) bool {
	kind := path.Ext("." + strings.TrimSuffix(name, ".env"))
	return EnvFile(name) && !slices.Contains([]string{".example", ".sample", ".template", ".dist", ".defaults"}, kind)
}
