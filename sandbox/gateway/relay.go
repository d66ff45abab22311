package gateway

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"
)

// A relaying says how one HTTP request is passed on.
type relaying struct {
	via     way
	rewrite func(*httputil.ProxyRequest)
	// inspect, if set, may change the response, or replace it by returning an objection.
	inspect func(*http.Response) error
	// secrets are taken out of the response's headers, and out of its body if it is an error.
	secrets []string
}

// An objection is what the container gets in place of a response.
type objection struct {
	status int
	text   string
}

func (o objection) Error() string { return o.text }

type readCloser struct {
	io.Reader
	io.Closer
}

// isRelayed leaves out TRACE and its like, which would echo a credential that was added on the way.
func isRelayed(method string) bool {
	return slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}, method)
}

// relay streams a request and its response. It follows no redirect.
func (e *Egress) relay(w http.ResponseWriter, r *http.Request, how relaying) {
	ctx, watch := e.watchIdle(context.WithValue(r.Context(), wayKey{}, how.via))
	defer watch.stop()
	if proxy := how.via.proxy; proxy != nil && proxy.User != nil {
		password, _ := proxy.User.Password()
		how.secrets = append(how.secrets, basicAuth(proxy.User.Username(), password), password)
	}
	proxy := httputil.ReverseProxy{
		Transport:     e.single,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.Header.Del("Connection")
			r.Out.Header.Del("Upgrade")
			if len(how.secrets) > 0 { // The client must not choose a form in which a secret goes unseen.
				r.Out.Header.Del("Accept-Encoding")
			}
			if r.Out.Trailer = nil; r.Out.Body != nil {
				r.Out.Body = readCloser{watch.reader(r.Out.Body), r.Out.Body}
			}
			how.rewrite(r)
		},
		ModifyResponse: func(response *http.Response) error {
			response.Body = readCloser{watch.reader(response.Body), response.Body}
			return how.check(response)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if objected, ok := errors.AsType[objection](err); ok {
				writeText(w, objected.status, objected.text)
			} else if errors.Is(err, errProxy) {
				writeUnreachable(w, how.via.target, errProxy)
			} else {
				writeUnreachable(w, how.via.target, errUnreachable)
			}
		},
	}
	if how.via.trusted {
		proxy.Transport = e.pooled
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
}

func (how relaying) check(response *http.Response) error {
	if response.StatusCode == http.StatusProxyAuthRequired {
		return errProxy
	}
	if how.inspect != nil {
		if err := how.inspect(response); err != nil {
			return err
		}
	}
	if len(how.secrets) == 0 {
		return nil
	}
	for _, values := range response.Header {
		for i := range values {
			values[i] = how.redact(values[i])
		}
	}
	if response.StatusCode < http.StatusBadRequest {
		return nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxErrorBytes))
	if err != nil || response.Header.Get("Content-Encoding") != "" { // A part could end inside a secret.
		return objection{response.StatusCode, "DisClaw left out the text of this error, because it could not check it for secrets."}
	}
	text := how.redact(string(body))
	response.Body, response.ContentLength, response.Trailer = readCloser{strings.NewReader(text), response.Body}, int64(len(text)), nil
	response.Header.Set("Content-Length", strconv.Itoa(len(text)))
	return nil
}

func (how relaying) redact(text string) string {
	for _, secret := range how.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, Credential{}.String())
		}
	}
	return text
}
