package snapshot

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/secret"
)

// What tools make again by themselves, as patterns of names. None counts if git tracks it.
var (
	cacheFolders = strings.Fields(`node_modules .venv __pycache__ *.egg-info .eggs .tox .nox .hypothesis .*_cache .cache .*-cache
		.next .nuxt .output .turbo .vite .angular .svelte-kit .astro .docusaurus .nyc_output .pnpm-store .gradle .kotlin CMakeFiles`)
	outputFolders = strings.Fields(`dist build _build target coverage htmlcov venv cmake-build-* storybook-static playwright-report test-results`)
	// projectFolders are output only if ignored, and beside one of manifests.
	projectFolders = strings.Fields(`out bin obj vendor`)
	manifests      = strings.Fields(`package.json pyproject.toml go.mod Cargo.toml pom.xml build.gradle build.gradle.kts composer.json Makefile`)
	homeFolders    = strings.Fields(`.npm .m2 .cargo .rustup .yarn .bun go .local`)
	rebuiltFiles   = strings.Fields(`*.pyc *.pyo *.o *.class *.test *.prof *.tsbuildinfo *.log *.pid index.lock *.tmp *.orig *.rej *.rs.bk
		.coverage .coverage.* coverage.out coverage.xml cover.out nohup.out .eslintcache .DS_Store package-lock.json pnpm-lock.yaml yarn.lock`)
	databases = strings.Fields(`*.db *.sqlite *.sqlite3`)
)

const homeFolder = ".disclaw/home"

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

func isCache(name string) bool {
	return matchesAny(cacheFolders, path.Base(name)) || path.Dir(name) == homeFolder && slices.Contains(homeFolders, path.Base(name))
}

// isOutput is given what else the folder's parent holds. A new folder of source code may have such a name too.
func isOutput(f File, siblings []fs.FileInfo) bool {
	inProject := slices.ContainsFunc(siblings, func(info fs.FileInfo) bool { return slices.Contains(manifests, info.Name()) })
	if slices.Contains(projectFolders, f.Name()) {
		return f.Ignored && inProject
	}
	return matchesAny(outputFolders, f.Name()) && (f.Ignored || inProject || f.Repository == "")
}

// IsPrecious is true of the files that no build makes, though they lie at the top of its output.
func IsPrecious(name string) bool {
	return secret.IsFile(name) || matchesAny(databases, path.Base(name))
}
