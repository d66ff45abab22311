package app

import (
	"fmt"
	"net"

	"github.com/disclaw/disclaw/internal/config"
)

// ports are where DisClaw listens. One that is off is nil, and both may be the same.
type ports struct{ api, previews net.Listener }

func (in installation) takePorts() (p ports, err error) {
	if in.cfg.PreviewListen != "" && !in.cfg.SharesListener() {
		if p.previews, err = in.takePort("preview_listen", in.cfg.PreviewListen, config.DefaultPreviewListen, in.cfg.PreviewURL); err != nil {
			return ports{}, err
		}
	}
	if in.cfg.Listen != "" {
		if p.api, err = in.takePort("listen", in.cfg.Listen, config.DefaultListen, in.cfg.PublicURL); err != nil {
			p.close()
			return ports{}, err
		}
	}
	if in.cfg.SharesListener() {
		p.previews = p.api
	}
	return p, nil
}

// close frees the ports after a start that failed. Otherwise their servers have done that.
func (p ports) close() {
	for _, listener := range []net.Listener{p.api, p.previews} {
		if listener != nil {
			_ = listener.Close()
		}
	}
}

// takePort takes a free port if the usual one is in use, as by another installation. It does not when
// a proxy at publicURL leads there, since that would hand people's links to whatever holds the port.
func (in installation) takePort(setting, address, usual, publicURL string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil && address == usual && publicURL == "" {
		in.log.Warn("taking a free port in place of the usual one; set `"+setting+"` to choose", "error", err)
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; give `%s` in disclaw.yaml another address, or the value off", err, setting)
	}
	return listener, nil
}
