package gateway

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// Configure changes the environment of a handler's process, so that its calls come to the
// gateway. The function's own settings for a proxy and for trust still apply to the calls that the
// gateway passes on. Calls to AWS's endpoints are passed on only if reachesAWS is set.
func (g *Gateway) Configure(variables map[string]string, accessKey string, reachesAWS bool) error {
	p, err := g.started()
	if err != nil {
		return err
	}
	user := p.callers.admit(g, accessKey, routeSettings{userProxy(variables), reachesAWS})
	proxyURL := (&url.URL{Scheme: "http", User: user, Host: p.address}).String()
	direct := "localhost,127.0.0.1"
	if server, err := url.Parse(g.options.Endpoint); err == nil && server.Host != "" && server.Hostname() != "127.0.0.1" {
		direct += "," + server.Hostname()
	}
	for name, value := range map[string]string{"HTTP_PROXY": proxyURL, "HTTPS_PROXY": proxyURL, "NO_PROXY": direct} {
		variables[name], variables[strings.ToLower(name)] = value, value
	}
	variables["AWS_EC2_METADATA_DISABLED"] = "true"

	preload := "--require " + strconv.Quote(p.files.preload)
	variables["NODE_OPTIONS"] = strings.TrimSpace(preload + " " + variables["NODE_OPTIONS"])
	delete(variables, "NODE_USE_ENV_PROXY") // the preload does its work
	return p.files.addTrust(variables)
}

// userProxy returns the function's own proxy settings, or else sluice's.
func userProxy(variables map[string]string) httpproxy.Config {
	get := func(name string) string {
		lower := strings.ToLower(name)
		for _, spelling := range []string{name, lower} {
			if value, set := variables[spelling]; set {
				return value
			}
		}
		return cmp.Or(os.Getenv(name), os.Getenv(lower))
	}
	return httpproxy.Config{HTTPProxy: get("HTTP_PROXY"), HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}
}

// addTrust points each variable that names a file of trusted roots at a copy that also has the authority.
func (f *files) addTrust(variables map[string]string) (err error) {
	own := func(name string) string {
		if path := variables[name]; path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(variables["LAMBDA_TASK_ROOT"], variables[name])
	}
	names := []string{"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}
	// With AWS_CA_BUNDLE, Go's SDKs refuse a custom HTTP client, so it is set only if it was.
	if _, set := variables["AWS_CA_BUNDLE"]; set {
		names = append(names, "AWS_CA_BUNDLE")
	}
	for _, name := range names {
		if variables[name], err = f.bundle(append([]string{own(name), os.Getenv("SSL_CERT_FILE")}, systemRoots...)); err != nil {
			return err
		}
	}
	// Node.js has roots of its own. NODE_EXTRA_CA_CERTS would make it parse them all as it
	// starts, so the preload adds this file instead.
	variables["SLUICE_CA_FILE"], err = f.bundle([]string{own("NODE_EXTRA_CA_CERTS")})
	return err
}
