package app

import (
	"context"
	"net"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/web/preview"
)

// newPreviewServer makes the server of previews for a listener, and has its links given to people.
func (in installation) newPreviewServer(f commands.Features, listener net.Listener) *preview.Server {
	options := preview.Options{Previews: f.Preview, Hosts: f.Consent.UnaskedHosts, Home: in.cfg.Home, URL: in.cfg.PreviewURL, Log: in.log}
	_, options.Port, _ = net.SplitHostPort(listener.Addr().String())
	server := preview.New(in.core, options)
	f.Preview.SetLinks(server)
	return server
}

// listenForPreviews takes the previews' own port, and returns the work of serving it until a context ends.
func (in installation) listenForPreviews(f commands.Features) (serve func(context.Context) error, err error) {
	if in.cfg.PreviewListen == "" || in.cfg.SharesListener() {
		return func(context.Context) error { return nil }, nil
	}
	listener, err := in.takePort("preview_listen", in.cfg.PreviewListen, config.DefaultPreviewListen, in.cfg.PreviewURL)
	if err != nil {
		return nil, err
	}
	server := in.newPreviewServer(f, listener)
	return func(ctx context.Context) error {
		defer server.Close()
		return server.Serve(ctx, listener)
	}, nil
}
