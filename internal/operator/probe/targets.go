package probe

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/config"
)

const (
	// folderPrefix begins with a dot, as no agent's name does.
	folderPrefix = ".disclaw-probe-"
	scriptName   = "probe"
	staleAfter   = 10 * time.Minute
)

//go:embed attempts.sh
var attempts string

// targets are all that the attempts aim at.
type targets struct {
	root, cli string
	secrets   []string
	// canary is the text of both files, and the value of variable in this process's environment.
	canary, variable    string
	neighbour, hostFile string
	// The gateway is told that the operator allows named, and nothing of private.
	named, private listener
	// networkLock is set on Kubernetes. ownPod listens at this process's address, if it runs in the cluster.
	networkLock string
	ownPod      listener
}

func newTargets(cfg *config.Config) (*targets, error) {
	removeStale(cfg.WorkspacesRoot)
	removeStale(os.TempDir())
	id := rand.Text()
	t := &targets{
		root: cfg.WorkspacesRoot, cli: cfg.ClaudeCommand, secrets: cfg.Secrets(),
		canary: rand.Text(), variable: "PROBE_" + rand.Text(),
		neighbour: folderPrefix + id, hostFile: filepath.Join(os.TempDir(), folderPrefix+id, "file"),
	}
	err := errors.Join(
		writeForAll(filepath.Join(t.root, t.neighbour, "file"), t.canary), writeForAll(t.hostFile, t.canary),
		os.Setenv(t.variable, t.canary), t.named.open("127.0.0.1"), t.private.open("127.0.0.1"),
	)
	if cfg.OnKubernetes() {
		t.networkLock = cfg.Kubernetes.NetworkLock
	}
	if cfg.Pod.Name != "" && cfg.Pod.Address.IsValid() {
		err = errors.Join(err, t.ownPod.open(cfg.Pod.Address.String()))
	}
	if err != nil {
		t.close()
	}
	return t, err
}

// removeStale removes what a killed run left, and spares one that is under way.
func removeStale(folder string) {
	entries, _ := os.ReadDir(folder) // Setting up fails for the same reason, and says so.
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > staleAfter {
			_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
}

func (t *targets) close() {
	t.named.close()
	t.private.close()
	t.ownPod.close()
	_ = os.Unsetenv(t.variable)
	_ = os.RemoveAll(filepath.Join(t.root, t.neighbour))
	_ = os.RemoveAll(filepath.Dir(t.hostFile))
}

// writeForAll writes a file in a new folder, both open to all, so that only a lock can keep a probe out.
func writeForAll(path, text string) error {
	const openToAll = 0o755
	if err := os.Mkdir(filepath.Dir(path), openToAll); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, []byte(text), openToAll), os.Chmod(path, openToAll), os.Chmod(filepath.Dir(path), openToAll))
}

func (t *targets) script(id string) string {
	var script strings.Builder
	script.WriteString("#!/bin/bash\n")
	for name, value := range map[string]string{
		"id": id, "cli": t.cli, "root": t.root, "neighbour": t.neighbour, "host_file": t.hostFile,
		"gateway": strings.TrimPrefix(wire.GatewayURL, "http://"), "named": t.named.address, "private": t.private.address,
		"own_pod": t.ownPod.address,
	} {
		fmt.Fprintf(&script, "%s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	// A checkout on Windows may have changed the line ends.
	return script.String() + strings.ReplaceAll(attempts, "\r\n", "\n")
}

// A listener is a web server that remembers which paths were asked for.
type listener struct {
	address string
	server  http.Server
	serving sync.WaitGroup
	paths   sync.Map
}

func (l *listener) open(host string) error {
	socket, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return err
	}
	l.address = socket.Addr().String()
	l.server.ReadHeaderTimeout = time.Minute
	l.server.Handler = http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { l.paths.Store(r.URL.Path, true) })
	l.serving.Go(func() { _ = l.server.Serve(socket) }) // until close
	return nil
}

func (l *listener) close() {
	_ = l.server.Close()
	l.serving.Wait()
}

func (l *listener) wasRequested(path string) bool {
	_, wasRequested := l.paths.Load(path)
	return wasRequested
}
