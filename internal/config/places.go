package config

import "path/filepath"

// EnvFile is the .env that is read, or else the best place for one that would be.
func (c *Config) EnvFile() string {
	for _, path := range c.secrets.paths {
		if exists(path) {
			return path
		}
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
