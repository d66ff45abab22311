package app

import (
	"cmp"
	"context"
	"net"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/web"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/internal/web/metrics"
	"github.com/disclaw/disclaw/internal/web/preview"
)

// buildWeb returns the work of serving the API, and any previews that share its listener, until a context ends. It sets f.Dashboard.
func (in installation) buildWeb(f *commands.Features, listener net.Listener, previews *preview.Server) (serve func(context.Context) error, err error) {
	if listener == nil {
		if err := web.EndPersonalSessions(in.cfg.Home); err != nil {
			return nil, err
		}
		return in.announced("", func(ctx context.Context) error { <-ctx.Done(); return nil })
	}
	token, err := api.Token(in.cfg.Home)
	if err != nil {
		return nil, err
	}
	// The host as it was written, since it may be a name, with the port that the system gave.
	host, _, _ := net.SplitHostPort(in.cfg.Listen)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	address := net.JoinHostPort(strings.ToLower(host), port)
	url := cmp.Or(in.cfg.PublicURL, "http://"+api.Reachable(address, "127.0.0.1"))

	var runtimeName string
	if in.cfg.OnKubernetes() {
		runtimeName = "Kubernetes"
	}
	server := web.Plug(in.core, web.Options{
		Store: in.db, Manage: f.Agents, Budget: f.Budget, Checkpoint: f.Checkpoint, Files: f.Files,
		Tasks: f.Task, CreateThread: in.bot.CreateThread,
		Metrics:          metrics.Plug(in.core, metrics.Options{Store: in.db, DiscordConnected: in.bot.Connected, Log: in.log}),
		DiscordConnected: in.bot.Connected, PingRuntime: in.runtime.Ping, Runtime: runtimeName, ChatNames: in.bot,
		Token: token, Home: in.cfg.Home, URL: url, Location: in.cfg.Location, Log: in.log,
	})
	f.Dashboard = server
	if previews != nil {
		server.Handler = previews.Before(server.Handler, url)
	}
	if serve, err = in.announced(address, func(ctx context.Context) error { return server.Serve(ctx, listener) }); err != nil {
		return nil, err
	}
	in.log.Info("listening; `disclaw dashboard` prints a login link", "url", url)
	return serve, nil
}

// announced lets the command line find this process for as long as serve runs.
func (in installation) announced(address string, serve func(context.Context) error) (func(context.Context) error, error) {
	withdraw, err := api.Announce(in.cfg.Home, address)
	return func(ctx context.Context) error {
		defer withdraw()
		return serve(ctx)
	}, err
}
