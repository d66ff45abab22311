package config

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/profiles"
)

// Home finds DISCLAW_HOME alone. A command that only calls the running bot needs no more, and so is
// not stopped by a mistake in the settings, or in the .env of the project that it is run in.
func Home(source Source) (string, error) {
	l, err := newLoader(source)
	if err != nil {
		return "", err
	}
	_ = l.findHome()
	return l.Home, l.mistakes.Err()
}

// findHome reads the working directory's .env, which may set DISCLAW_HOME. It returns that file's
// mistakes instead of recording them, since the file may be another project's.
func (l *loader) findHome() (inEnv textfile.Mistakes) {
	l.env.file = readEnv(filepath.Join(l.workDir, envFile), &inEnv)
	home := l.env.get("DISCLAW_HOME")
	l.Home = l.path(home.Position, cmp.Or(home.Value, "~/.disclaw"), l.workDir)
	return inEnv
}

// readEnvFile also sets Home, and the paths where a .env may be.
func (l *loader) readEnvFile() {
	mistakes := l.findHome()
	here, inHome := filepath.Join(l.workDir, envFile), filepath.Join(l.Home, envFile)
	l.secrets = &secrets{paths: slices.Compact([]string{here, inHome})}
	isOurs := slices.ContainsFunc(variables, func(name string) bool { return l.env.file[name].Value != "" })
	if exists(here) && !isOurs && exists(inHome) {
		l.secrets.paths = []string{inHome} // The one here is another project's.
	}
	for _, path := range l.secrets.paths {
		if exists(path) {
			if path != here {
				mistakes = nil
				l.env.file = readEnv(path, &mistakes)
			}
			l.secrets.path, l.mistakes = path, append(l.mistakes, mistakes...)
			break
		}
		l.rejectMisnamed(filepath.Dir(path), envFile, ".env.txt", "env.txt", ".env.rtf")
	}
	l.Warnings = append(l.Warnings, l.env.misspeltNames()...)
}

// rejectMisnamed stops a start that would ignore the settings a person has just written.
func (l *loader) rejectMisnamed(dir, name string, lookalikes ...string) {
	for _, lookalike := range lookalikes {
		if path := filepath.Join(dir, lookalike); exists(path) {
			l.mistakes.Add(textfile.Position{File: path}, "A file of this name is not read.", "Rename it to "+name+".")
		}
	}
}

// EnvFile is the .env that is read, or else the best path for one that would be.
func (c *Config) EnvFile() string {
	if i := slices.IndexFunc(c.secrets.paths, exists); i >= 0 {
		return c.secrets.paths[i]
	}
	// Compose looks for it in the checkout.
	workDir := filepath.Dir(c.secrets.paths[0])
	if exists(filepath.Join(workDir, "docker-compose.yml")) && exists(filepath.Join(workDir, "disclaw.example.yaml")) {
		return filepath.Join(workDir, envFile)
	}
	return filepath.Join(c.Dir, envFile)
}

// SettingsFile is the disclaw.yaml that is read, or would be.
func (c *Config) SettingsFile() string { return filepath.Join(c.Dir, settingsFile) }

// ProfilesDir is the folder of the operator's profiles, which may be absent.
func (c *Config) ProfilesDir() string { return filepath.Join(c.Dir, "profiles.d") }

// Profiles loads the built-in profiles and the operator's.
func (c *Config) Profiles() (*profiles.Set, error) { return profiles.Load(c.ProfilesDir()) }

// DraftSuffix, after the name of a settings file, matches the copies that a killed setup has left of it.
const DraftSuffix = ".[0-9]*.tmp"
