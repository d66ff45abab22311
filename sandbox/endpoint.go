package sandbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/docker/client"
)

// endpoint is where the engine listens.
type endpoint struct {
	host   string
	certs  string // a folder of TLS files, if the endpoint came from a context that has any
	origin string // for the log
}

// findEndpoint follows the docker command: DOCKER_HOST, DOCKER_CONTEXT, the current context, the default.
func findEndpoint(getenv func(string) string) (endpoint, error) {
	if host := getenv("DOCKER_HOST"); host != "" {
		return endpoint{host: host, origin: "DOCKER_HOST"}.checked()
	}
	home, _ := os.UserHomeDir() // without a home there is no context to find
	dir := cmp.Or(getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))

	name := getenv("DOCKER_CONTEXT")
	if name == "" {
		var config struct{ CurrentContext string }
		err := readJSON(filepath.Join(dir, "config.json"), &config)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return endpoint{}, err
		}
		name = config.CurrentContext
	}
	if name == "" || name == "default" {
		return endpoint{host: client.DefaultDockerHost, origin: "the default"}, nil
	}

	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	var meta struct {
		Endpoints struct{ Docker struct{ Host string } }
	}
	if err := readJSON(filepath.Join(dir, "contexts", "meta", id, "meta.json"), &meta); err != nil {
		return endpoint{}, fmt.Errorf("reading the Docker context %q: %w", name, err)
	}
	found := endpoint{host: meta.Endpoints.Docker.Host, origin: "the context " + name}
	if certs := filepath.Join(dir, "contexts", "tls", id, "docker"); exists(certs) {
		found.certs = certs
	}
	return found.checked()
}

func (e endpoint) checked() (endpoint, error) {
	scheme, address, _ := strings.Cut(e.host, "://")
	if address == "" || scheme != "unix" && scheme != "npipe" && scheme != "tcp" {
		return endpoint{}, fmt.Errorf("%s names %q, which is not a unix://, npipe:// or tcp:// address", e.origin, e.host)
	}
	return e, nil
}

func (e endpoint) client() (*client.Client, error) {
	opts := []client.Opt{client.WithTLSClientConfigFromEnv(), client.WithHost(e.host), client.WithAPIVersionNegotiation()}
	if e.certs != "" {
		file := func(name string) string {
			if path := filepath.Join(e.certs, name); exists(path) {
				return path
			}
			return ""
		}
		opts = append(opts, client.WithTLSClientConfig(file("ca.pem"), file("cert.pem"), file("key.pem")))
	}
	return client.NewClientWithOpts(opts...)
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil || len(data) == 0 {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
