package app

import (
	"context"
	"net"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/web/preview"
)

// buildPreviews has the links of previews given to people, and returns the work of serving them until a context ends.
// If they share the API's port, their server is returned too, for that to pass requests to.
func (in installation) buildPreviews(f commands.Features, on ports) (shared *preview.Server, serve func(context.Context) error) {
	if on.previews == nil {
		return nil, func(context.Context) error { return nil }
	}
	options := preview.Options{Previews: f.Preview, Hosts: f.Consent.UnaskedHosts, Home: in.cfg.Home, URL: in.cfg.PreviewURL, Log: in.log}
	_, options.Port, _ = net.SplitHostPort(on.previews.Addr().String())
	server := preview.New(in.core, options)
	f.Preview.SetLinks(server)
	if on.previews == on.api {
		shared = server
	}
	return shared, func(ctx context.Context) error {
		defer server.Close()
		if shared != nil {
			<-ctx.Done()
			return nil
		}
		return server.Serve(ctx, on.previews)
	}
}
