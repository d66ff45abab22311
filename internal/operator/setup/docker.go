package setup

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/app/box"
	"github.com/disclaw/disclaw/internal/app/runtimes"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

var minimalImage = images.Recipe{Base: "minimal"}

// dockerSteps builds the images while the person is busy elsewhere, and runs the sign-in and the
// credential's check. The questions can do without it, and the doctor explains its faults.
type dockerSteps struct {
	cfg *config.Config
	// certificates is SSL_CERT_FILE, which a proxy that inspects TLS makes necessary.
	certificates string
	boxes        runtimes.Runtime
	err          error // why Docker cannot be used
	built        chan struct{}
}

func startDocker(ctx context.Context, cfg *config.Config, env []string) *dockerSteps {
	d := &dockerSteps{cfg: cfg, certificates: getenv(env, "SSL_CERT_FILE"), built: make(chan struct{})}
	d.boxes, d.err = runtimes.OpenTemporary(cfg, "setup-"+rand.Text())
	go func() {
		defer close(d.built)
		d.build(ctx, nil)
	}()
	return d
}

func (d *dockerSteps) close() {
	if d.err == nil {
		d.boxes.Close()
	}
	<-d.built
}

// build makes the images that the doctor will want, beginning with the one for the sign-in.
func (d *dockerSteps) build(ctx context.Context, progress func(step string)) {
	if d.err != nil {
		return
	}
	recipes := []images.Recipe{minimalImage}
	if set, err := d.cfg.Profiles(); err == nil {
		for _, profile := range set.All() {
			recipes = append(recipes, profile.Image.Recipe())
		}
	}
	for _, recipe := range recipes {
		if _, err := d.boxes.Image(ctx, recipe, progress); err != nil {
			return
		}
	}
}

// awaitImages waits for the builds that are under way, so that the doctor does not start them again.
func (d *dockerSteps) awaitImages(ctx context.Context, progress func(step string)) {
	select {
	case <-d.built:
	default:
		d.build(ctx, progress)
	}
}

func (d *dockerSteps) signIn(ctx context.Context, progress func(step string), askCode func(link string) (string, error)) (token string, err error) {
	if d.err != nil {
		return "", d.err
	}
	opts := box.SignInOptions{Runtime: d.boxes, Command: d.cfg.ClaudeCommand}
	if d.certificates != "" {
		if opts.Certificates, err = os.ReadFile(d.certificates); err != nil {
			return "", fmt.Errorf("reading SSL_CERT_FILE: %w", err)
		}
	}
	if opts.Image, err = d.boxes.Image(ctx, minimalImage, progress); err != nil {
		return "", err
	}
	if opts.Egress, err = gateway.NewEgress(gateway.EgressOptions{Proxy: d.cfg.Proxy, PrivateHosts: d.cfg.PrivateHosts}); err != nil {
		return "", err
	}
	defer opts.Egress.Close()
	return box.SignIn(ctx, opts, askCode)
}
