package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/secret"
)

// Own describes what belongs to the installation, and so must not reach an agent.
type Own struct {
	// Folders holds the path of each of its folders by what to call it.
	Folders map[string]string
	Secrets []string
}

// A Source is a folder that has been scanned. It is only ever read.
type Source struct {
	Name  string
	Bytes int64
	// LeftOut and Warnings each hold a path and a reason.
	LeftOut, Warnings []Remark

	root    *os.Root
	entries []string
	// edited has the content of the files that are copied with a change.
	edited map[string][]byte
}

// A Remark is about one path in a Source.
type Remark struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Open scans a folder. It reads only the files of secrets and git's settings and index.
// Secrets stay behind unless withSecrets is set, and DisClaw's own always do.
func Open(ctx context.Context, folder string, own Own, withSecrets bool) (*Source, error) {
	if folder == "" { // as from an unset variable, and never meant as the working directory
		return nil, Invalid("The folder's name is empty. For the working directory, write a dot.")
	}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, invalidf("%s is not a folder. Under Compose, mount the project: `docker compose run --rm -v PATH:/project disclaw agent new NAME --from /project`. "+
			"On Kubernetes, copy it into the pod with `kubectl cp`.", folder)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	v := scanner{
		Source:  &Source{Name: filepath.Base(folder), root: root, edited: map[string][]byte{}},
		secrets: own.Secrets, withSecrets: withSecrets, forbidden: map[string]fs.FileInfo{},
	}
	if err = v.forbid(own.Folders); err == nil {
		err = v.visit(ctx, ".", 0)
	}
	if err == nil {
		err = v.hideFromGit()
	}
	if err == nil && len(v.entries)+len(v.LeftOut) == 0 {
		err = invalidf("%s is empty. Under Compose, check the path after -v: Docker mounts an empty folder for one that does not exist.", folder)
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	v.Bytes = v.used.bytes
	return v.Source, nil
}

// Close releases the folder.
func (s *Source) Close() error { return s.root.Close() }

type scanner struct {
	*Source
	secrets     []string
	withSecrets bool
	forbidden   map[string]fs.FileInfo
	used        counter
}

// forbid records DisClaw's own folders, and refuses a source that lies above one, even one that does
// not exist yet. It compares files, because links and mounts give a folder several paths.
func (v *scanner) forbid(folders map[string]string) error {
	top, err := v.root.Stat(".")
	if err != nil {
		return err
	}
	for title, folder := range folders {
		if info, err := os.Stat(folder); err == nil {
			v.forbidden[title] = info
		}
		for below := ""; folder != below; folder, below = filepath.Dir(folder), folder {
			if info, err := os.Stat(folder); err == nil && os.SameFile(info, top) {
				return containsOwnFolder(title)
			}
		}
	}
	return nil
}

func containsOwnFolder(title string) Invalid {
	return invalidf("That folder contains %s, which no agent may see. Name the project's own folder.", title)
}

func (v *scanner) visit(ctx context.Context, name string, depth int) error {
	info, err := v.root.Lstat(name)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return cannotRead(name, err)
	}
	for title, own := range v.forbidden {
		if os.SameFile(info, own) {
			return containsOwnFolder(title)
		}
	}
	if reason := v.excludeReason(name, info); reason != "" {
		v.LeftOut = append(v.LeftOut, Remark{name, reason})
		return nil
	}
	if name != "." {
		v.entries = append(v.entries, name)
		if err := v.used.add(name, depth, sizeOf(info)); err != nil {
			return err
		}
	}
	if info.Mode().IsRegular() && mayHoldRemotes(name) {
		return v.dropCredentials(name)
	} else if !info.IsDir() {
		return nil
	}
	children, err := disk.Names(v.root, name, maxEntries+1)
	if err != nil {
		return cannotRead(name, err)
	}
	for _, child := range children {
		if err := v.visit(ctx, path.Join(name, child), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func sizeOf(info fs.FileInfo) int64 {
	if !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}

// excludeReason returns why an entry is left out, or "". It adds warnings about entries that are copied.
func (v *scanner) excludeReason(name string, info fs.FileInfo) (reason string) {
	warn := func(reason string) { v.Warnings = append(v.Warnings, Remark{name, reason}) }
	switch base := path.Base(name); {
	case base == ".disclaw" || strings.HasPrefix(base, ".disclaw-"):
		return "the name is DisClaw's own"
	case info.IsDir():
	case info.Mode().Type() == fs.ModeSymlink:
		if target, _ := v.root.Readlink(name); filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(path.Dir(name), target)) {
			warn("a link that leads out of the folder; what it leads to is not copied")
		}
	case !info.Mode().IsRegular():
		return "a socket, a pipe or a device"
	case name == ".git":
		warn("a pointer to a repository elsewhere, as in a worktree, so git will not work in the copy")
	case secret.IsEnvFile(strings.ToLower(base)) || secret.IsFile(name):
		// A read error can be ignored here: Pack fails on the file if it is copied.
		data, err := v.read(name, maxSettingsBytes)
		if v.holdsOwnSecret(string(data)) {
			return "it holds a secret that DisClaw uses"
		}
		// Under .git, such a name is that of a branch or a tag.
		if !secret.IsFile(name) || isGitRef(name) || err == nil && onlyCertificates(name, data) {
			break
		}
		if !v.withSecrets {
			return "it may hold secrets; " + secretsFlag
		}
		warn("it may hold secrets, and the agent's programs can read it")
	}
	return ""
}

const (
	secretsFlag      = "--with-secrets would copy it"
	maxSettingsBytes = 1 << 20
)

// onlyCertificates allows the bundles of public certificates that packages such as certifi need.
func onlyCertificates(name string, data []byte) bool {
	blocks := bytes.Count(data, []byte("-----BEGIN "))
	return path.Ext(name) == ".pem" && blocks > 0 && blocks == bytes.Count(data, []byte("-----BEGIN CERTIFICATE-----"))
}

func (v *scanner) holdsOwnSecret(text string) bool {
	const minSecretLength = 8
	text = strings.ReplaceAll(text, "\x00", "") // which turns UTF-16 into ASCII
	return slices.ContainsFunc(v.secrets, func(secret string) bool { return len(secret) >= minSecretLength && strings.Contains(text, secret) })
}

// read returns the start of a file that is over the limit, and an error.
func (s *Source) read(name string, limit int64) ([]byte, error) {
	file, err := s.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		err = fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	return data, err
}

// open does not block on a pipe that has taken a file's place.
func (s *Source) open(name string) (*os.File, error) {
	return s.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func cannotRead(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot copy %.200q: %w. Nothing was created", name, err)
}
