package api

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/disclaw/disclaw/internal/disk"
)

// The API's files in DISCLAW_HOME.
const (
	tokenFile   = "api-token"
	addressFile = "api-address"
	lockFile    = "api.lock"

	minTokenLength = 20
)

var (
	// ErrNotRunning means that no server is running on this data.
	ErrNotRunning = errors.New("DisClaw is not running here; start it with `disclaw serve`. " +
		"Under Compose, start it with `docker compose up -d`, and put `docker compose exec disclaw` before this command. " +
		"On Kubernetes, put `kubectl exec disclaw-0 --` before it, and check that the chart's `maintenance` is off")
	// ErrOff means that the server is running without a listener.
	ErrOff = errors.New("DisClaw is running with `listen: off`; give it an address in disclaw.yaml and restart it")
)

// Token returns the installation's token, and makes one if there is none.
func Token(home string) (string, error) {
	token, err := readToken(home)
	if errors.Is(err, fs.ErrNotExist) {
		token = rand.Text()
		err = disk.WriteFile(filepath.Join(home, tokenFile), []byte(token+"\n"))
	}
	return token, err
}

func readToken(home string) (string, error) {
	path := filepath.Join(home, tokenFile)
	text, err := os.ReadFile(path)
	token := strings.TrimSpace(string(text))
	if err == nil && (len(token) < minTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })) {
		err = fmt.Errorf("%s must hold one word of at least %d ASCII characters; delete it to get a new token at the next start", path, minTokenLength)
	}
	return token, err
}

// An endpoint says where the server listens, and on which machine or in which container.
type endpoint struct {
	Address string `json:"address"`
	Machine string `json:"machine"`
}

// Announce lets clients find the server at an address, which is empty if it has none, until
// withdraw is called or the process ends.
func Announce(home, address string) (withdraw func(), err error) {
	machine, _ := os.Hostname() // without one, clients have none either
	data, err := json.Marshal(endpoint{address, machine})
	if err != nil {
		return nil, err
	}
	if err := disk.WriteFile(filepath.Join(home, addressFile), data); err != nil {
		return nil, err
	}
	// The lock says that the address is still ours, so the token never goes to whoever has the port next.
	lock := flock.New(filepath.Join(home, lockFile))
	return func() { _ = lock.Unlock() }, lock.Lock()
}

// findAddress returns the address to dial.
func findAddress(home string) (string, error) {
	lock := flock.New(filepath.Join(home, lockFile), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	defer lock.Close()
	if free || errors.Is(err, fs.ErrNotExist) {
		return "", ErrNotRunning
	} else if err != nil {
		return "", err
	}
	var server endpoint
	data, err := os.ReadFile(filepath.Join(home, addressFile))
	if err == nil {
		err = json.Unmarshal(data, &server)
	}
	if err != nil {
		return "", fmt.Errorf("read the server's address: %w", err)
	}
	if server.Address == "" {
		return "", ErrOff
	}
	// Under `docker compose run`, the server is in a neighbouring container.
	if machine, _ := os.Hostname(); machine != server.Machine {
		return Reachable(server.Address, server.Machine), nil
	}
	return Reachable(server.Address, "127.0.0.1"), nil
}

// Reachable replaces an address's unspecified host, such as 0.0.0.0, with host.
func Reachable(address, host string) string {
	if own, port, _ := net.SplitHostPort(address); own == "" || net.ParseIP(own).IsUnspecified() {
		return net.JoinHostPort(host, port)
	}
	return address
}
