package docker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/cpuguy83/dockercfg"
	dockerbuild "github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"

	"github.com/disclaw/disclaw/images"
)

// runBuild makes an image. Like the docker command, it sends the proxy and the registry login
// along, since the daemon adds neither.
func (r *Runtime) runBuild(ctx context.Context, d *daemon, b *build) error {
	config, err := r.endpoint.clientConfig()
	if err != nil {
		return err
	}
	login, err := hubLogin(ctx, config)
	if err != nil {
		r.opts.Log.Warn("cannot read the login for Docker Hub, so base images are pulled without it", "error", err)
	}
	proxy := chooseProxy(config, r.endpoint.host, r.opts.Proxy)
	options := dockerbuild.ImageBuildOptions{
		Tags: []string{b.Tag}, Target: b.Target, Remove: true, ForceRemove: true,
		BuildArgs: proxy.args, ExtraHosts: proxy.extraHosts, AuthConfigs: map[string]registry.AuthConfig{hub: login},
	}
	for name, value := range b.Args {
		options.BuildArgs[name] = &value
	}
	send := func(builder dockerbuild.BuilderVersion) error {
		if builder == dockerbuild.BuilderBuildKit {
			if err := pullMissing(ctx, d, b.Bases, login); err != nil {
				return err
			}
		}
		options.Version = builder
		response, err := d.ImageBuild(ctx, bytes.NewReader(b.Context), options)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return followBuild(response.Body, b.Build, func(line string) { r.reportStep(b, line) })
	}

	// Docker recommends BuildKit from version 23 on. Either builder may be turned off.
	first, second := dockerbuild.BuilderV1, dockerbuild.BuilderBuildKit
	if ping, err := d.Ping(ctx); err == nil && ping.BuilderVersion == second {
		first, second = second, first
	}
	err = send(first)
	if cerrdefs.IsInvalidArgument(err) || cerrdefs.IsNotImplemented(err) {
		r.opts.Log.Warn("the engine refused one builder; trying the other", "refused", first, "error", err)
		err = send(second)
	}
	if err == nil {
		return nil
	}
	if pullRefused.MatchString(err.Error()) {
		err = fmt.Errorf("%w\nThe engine could not pull a base image. Run `docker login`, and behind a proxy give the engine "+
			"its own proxy settings. Or pull each yourself, which Compose needs for a login: %s", err, strings.Join(b.Bases, ", "))
	} else if proxy.leftOut {
		err = fmt.Errorf("%w\nThe build did not use the proxy, since a container cannot reach this machine's loopback address. "+
			"Let the proxy listen on Docker's network, and call it %s", err, hostName)
	}
	return proxy.redact(err)
}

var pullRefused = regexp.MustCompile(`toomanyrequests|unauthorized: |pull access denied|Get "?https://\S+/v2/`)

// pullMissing is for BuildKit, which pulls nothing for a client that has no session with it.
func pullMissing(ctx context.Context, d *daemon, references []string, login registry.AuthConfig) error {
	auth, err := registry.EncodeAuthConfig(login)
	if err != nil {
		return err
	}
	for _, reference := range references {
		if _, err := d.ImageInspect(ctx, reference); err == nil {
			continue
		}
		output, err := d.ImagePull(ctx, reference, image.PullOptions{RegistryAuth: auth})
		if err == nil {
			err = errors.Join(followBuild(output, images.Build{}, nil), output.Close())
		}
		if err != nil {
			return fmt.Errorf("pulling %s: %w", reference, err)
		}
	}
	return nil
}

// hub is the name under which `docker login` keeps Docker Hub's login. Every base image is from
// there, so no other login is sent.
var hub = dockercfg.ResolveRegistryHost("docker.io")

// hubLogin is zero if there is none.
func hubLogin(ctx context.Context, config dockercfg.Config) (registry.AuthConfig, error) {
	var login registry.AuthConfig
	// A credential helper may wait for a person to unlock a keyring, and cannot be cancelled.
	answered := make(chan error, 1)
	go func() {
		user, secret, err := config.GetRegistryCredentials(hub)
		if user == "" {
			login.IdentityToken = secret
		} else {
			login.Username, login.Password, login.ServerAddress = user, secret, hub
		}
		answered <- err
	}()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	select {
	case <-ctx.Done():
		return registry.AuthConfig{}, ctx.Err()
	case err := <-answered:
		return login, err
	}
}
