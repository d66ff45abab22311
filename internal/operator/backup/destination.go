package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func checkOverwrite(file string, overwrite bool) error {
	switch info, err := os.Lstat(file); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file; name one, such as backup.tar.gz", file)
	case !overwrite:
		return fmt.Errorf("%s exists; choose another name, or add --force to replace it", file)
	}
	return nil
}

// checkHiddenFromAgents refuses a folder where an agent could read the backup, or the backup would hold itself.
func checkHiddenFromAgents(in Installation, folder string) error {
	for _, tree := range []string{in.Workspaces, filepath.Join(in.Settings, profilesFolder), in.checkpoints()} {
		if contains(resolved(tree), resolved(folder)) {
			return fmt.Errorf("a backup holds every conversation, and agents get files from %s; name a file outside it", tree)
		}
	}
	return nil
}

// A machine is what Linux reports about the host or container that we run in. On other systems it is empty.
type machine struct {
	mountInfo   string
	isContainer bool
	isPod       bool
}

func thisMachine() machine {
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	hasFile := func(path string) bool { _, err := os.Stat(path); return err == nil }
	isPod := os.Getenv("KUBERNETES_SERVICE_HOST") != ""
	return machine{string(mounts), slices.ContainsFunc([]string{"/.dockerenv", "/run/.containerenv"}, hasFile), isPod}
}

// A mount shows the folder source of its file system at point.
type mount struct{ point, kind, source string }

var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// mountOf returns the innermost mount that holds a folder, and of several there the latest.
func (m machine) mountOf(folder string) (found mount) {
	folder = resolved(folder)
	for line := range strings.Lines(m.mountInfo) {
		head, tail, _ := strings.Cut(line, " - ")
		if fields := strings.Fields(head); len(fields) > 4 {
			if point := mountEscapes.Replace(fields[4]); contains(point, folder) && len(point) >= len(found.point) {
				kind, _, _ := strings.Cut(tail, " ")
				found = mount{point, kind, fields[3]}
			}
		}
	}
	return found
}

// checkDurable refuses a folder where a backup would be lost sooner than the installation itself.
func (m machine) checkDurable(in Installation, folder string) error {
	const underCompose = "Under Compose, give a plain name such as backup.tar.gz, which lands beside .env, or mount a folder: " +
		"docker compose run --rm -v FOLDER:/backups disclaw backup /backups/backup.tar.gz"
	at := m.mountOf(folder)
	inMemory := slices.Contains([]string{"tmpfs", "ramfs", "devtmpfs"}, at.kind) && at != m.mountOf(in.Settings)
	switch {
	case at == m.mountOf(in.Home):
	case m.isPod && (at.point == "/" || inMemory || strings.Contains(at.source, "/kubernetes.io~")):
		return fmt.Errorf("%s is inside the pod, so the backup would be lost with it; write it in %s, and fetch it as docs/kubernetes.md shows", folder, in.Home)
	case m.isContainer && (at.point == "/" || inMemory):
		return fmt.Errorf("%s is inside the container, so the backup would be lost with it. %s", folder, underCompose)
	case inMemory:
		return fmt.Errorf("%s is kept in memory, so the backup would be lost when the machine restarts; name a file on a disk, such as ~/backup.tar.gz", folder)
	}
	return nil
}

func contains(folder, path string) bool {
	below, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(below)
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
