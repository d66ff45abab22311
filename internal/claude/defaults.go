package claude

import "strconv"

// defaults are the variables that an operator or a project may set otherwise.
func (l Launch) defaults() variables {
	v := variables{"LANG": "C.UTF-8"}
	if !l.HasNetwork() { // The CLI then makes no TLS connection, and need not read the image's 300 certificate files at its start.
		v["CLAUDE_CODE_CERT_STORE"] = "bundled"
	}
	if !l.HasShell() {
		return v
	}
	if l.Profile.Image.Base == "dev" {
		// node-gyp would download Node's headers. It also reads npm_config_nodedir, but npm warns about that.
		v["npm_package_config_node_gyp_nodedir"] = "/usr/local"
	}
	if l.mayWaitForConsent() {
		seconds := strconv.Itoa(int(consentTime.Seconds()))
		v["UV_HTTP_TIMEOUT"], v["UV_HTTP_CONNECT_TIMEOUT"] = seconds, seconds
	}
	return v
}
