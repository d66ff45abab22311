package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// secretFiles match the end of a path, in lower case.
var secretFiles = strings.Fields(`
	.envrc .dev.vars .npmrc .pypirc .netrc _netrc .git-credentials .pgpass .my.cnf .htpasswd .dockercfg .vault-token .s3cfg
	credentials.json credentials.toml .credentials.json client_secret*.json service-account*.json
	secrets.json secrets.yaml secrets.yml secrets.toml *.tfvars *.tfstate *.tfstate.backup kubeconfig
	id_rsa id_dsa id_ecdsa id_ed25519 *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore
	.aws/credentials .cargo/credentials .gem/credentials .docker/config.json .kube/config gh/hosts.yml`)

var templateKinds = []string{".example", ".sample", ".template", ".dist", ".defaults"}

var letter = regexp.MustCompile(`[a-z]`)

// FileGlobs match the paths of IsFile, in any case, for a program that takes extended globs.
func FileGlobs() []string {
	templates := "!(" + strings.ReplaceAll(strings.Join(templateKinds, "|"), ".", "") + ")"
	globs := append([]string{".env", ".env." + templates, templates + ".env"}, secretFiles...)
	for i := range globs {
		globs[i] = "**/" + letter.ReplaceAllStringFunc(globs[i], func(lower string) string { return "[" + lower + strings.ToUpper(lower) + "]" })
	}
	return globs
}

// IsFile reports whether a slash-separated path is one where people usually keep secrets. Templates
// such as .env.example and example.env are not, since they are meant to be shared.
func IsFile(name string) bool {
	name = strings.ToLower(name)
	base := path.Base(name)
	if IsEnvFile(base) {
		kind := path.Ext("." + strings.TrimSuffix(base, ".env"))
		return !slices.Contains(templateKinds, kind)
	}
	withFolder := path.Base(path.Dir(name)) + "/" + base
	return slices.ContainsFunc(secretFiles, func(pattern string) bool {
		matches, _ := path.Match(pattern, base)
		return matches || pattern == withFolder
	})
}

// IsEnvFile reports whether a file's lower-case name is one under which people keep variables.
func IsEnvFile(name string) bool { return path.Ext(name) == ".env" || strings.HasPrefix(name, ".env.") }

// IgnorePatterns match the paths of IsFile, in lower case, as the lines of a .gitignore.
func IgnorePatterns() []string {
	patterns := []string{"*.env", ".env.*"}
	for _, kind := range templateKinds {
		patterns = append(patterns, "!.env*"+kind, "!"+kind[1:]+".env", "!*"+kind+".env")
	}
	for _, name := range secretFiles {
		patterns = append(patterns, "**/"+name)
	}
	return patterns
}
