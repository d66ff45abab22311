package app

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/web"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/internal/web/metrics"
)

// listen takes the API's port, and returns the work of serving it until a context ends.
func (in installation) listen(f commands.Features) (serve func(context.Context) error, err error) {
	if in.cfg.Listen == "" {
		return in.announced("", func(ctx context.Context) error { <-ctx.Done(); return nil })
	}
	token, err := api.Token(in.cfg.Home)
	if err != nil {
		return nil, err
	}
	listener, err := in.takePort()
	if err != nil {
		return nil, fmt.Errorf("%w; give `listen` in disclaw.yaml another address, or the value off", err)
	}
	// The host as it was written, since it may be a name, with the port that the system gave.
	host, _, _ := net.SplitHostPort(in.cfg.Listen)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	address := net.JoinHostPort(strings.ToLower(host), port)
	url := cmp.Or(in.cfg.PublicURL, "http://"+api.Reachable(address, "127.0.0.1"))

	server := web.Plug(in.core, web.Options{
		Store: in.db, Manage: f.Agents, Budget: f.Budget, Checkpoint: f.Checkpoint,
		Metrics:          metrics.Plug(in.core, metrics.Options{Store: in.db, DiscordConnected: in.bot.Connected, Log: in.log}),
		DiscordConnected: in.bot.Connected, PingDocker: in.runtime.Ping,
		Token: token, Home: in.cfg.Home, URL: url, Location: in.cfg.Location, Log: in.log,
	})
	if serve, err = in.announced(address, func(ctx context.Context) error { return server.Serve(ctx, listener) }); err != nil {
		_ = listener.Close()
		return nil, err
	}
	in.log.Info("listening; `disclaw dashboard` prints a login link", "url", url)
	return serve, nil
}

// takePort takes a free port if the default one is in use, as by another installation.
func (in installation) takePort() (net.Listener, error) {
	listener, err := net.Listen("tcp", in.cfg.Listen)
	if err != nil && in.cfg.Listen == config.DefaultListen {
		in.log.Warn("taking a free port in place of the usual one; set `listen` to choose", "error", err)
		return net.Listen("tcp", "127.0.0.1:0")
	}
	return listener, err
}

// announced lets the command line find this process for as long as serve runs.
func (in installation) announced(address string, serve func(context.Context) error) (func(context.Context) error, error) {
	withdraw, err := api.Announce(in.cfg.Home, address)
	return func(ctx context.Context) error {
		defer withdraw()
		return serve(ctx)
	}, err
}
