package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/base/textfile"
)

// maxStubBody bounds a stub's file, which is kept in memory.
const maxStubBody = 64 << 20

// ParseStubs reads values of the forms HOST, HOST=FILE and HOST=URL. An error starts with the value.
func ParseStubs(specs []string, log *slog.Logger) (map[string]http.Handler, error) {
	stubs := map[string]http.Handler{}
	for _, spec := range specs {
		host, stub, err := parseStub(spec, log)
		if err == nil && stubs[host] != nil {
			err = errors.New("that host already has a stub; give one")
		}
		if err != nil {
			return nil, fmt.Errorf("%q: %w", spec, err)
		}
		stubs[host] = stub
	}
	return stubs, nil
}

func parseStub(spec string, log *slog.Logger) (_ string, stub http.Handler, err error) {
	host, answer, hasAnswer := strings.Cut(spec, "=")
	switch err = checkStubHost(host); {
	case err != nil:
	case !hasAnswer:
		stub = fixedStub("application/json", []byte("{}"))
	case answer == "":
		err = errors.New("give a file or a URL after the =")
	case strings.Contains(answer, "://"):
		stub, err = mockStub(answer, log)
	default:
		stub, err = fileStub(answer)
	}
	return canonical(host), stub, err
}

func checkStubHost(host string) error {
	host = canonical(host)
	_, notAddress := netip.ParseAddr(host)
	isName, _ := regexp.MatchString(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`, host) // the pattern is valid
	switch {
	case !isName && notAddress != nil:
		return errors.New("give a host's name alone, such as api.example.com, with no scheme, port, path or wildcard")
	case isLoopback(host):
		return errors.New("calls to loopback do not pass through sluice; give the handler another name for that host")
	case IsAWSEndpoint(host):
		return errors.New("that is an AWS service, which sluice answers itself or passes to --forward")
	}
	return nil
}

func isLoopback(host string) bool {
	addr, _ := netip.ParseAddr(host)
	return canonical(host) == "localhost" || addr.IsLoopback()
}

// fixedStub answers every request with 200 and one body.
func fixedStub(contentType string, body []byte) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(body) // fails only if the caller has gone
	})
}

func fileStub(path string) (http.Handler, error) {
	file, err := os.Open(path)
	var body []byte
	if err == nil {
		defer file.Close()
		body, err = io.ReadAll(io.LimitReader(file, maxStubBody+1))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; give a file with the body of the answer, or a URL such as http://127.0.0.1:8080", textfile.WithoutPath(err))
	case len(body) > maxStubBody:
		return nil, fmt.Errorf("the file is over %d MiB; serve it from a mock, and give that mock's URL", maxStubBody>>20)
	}
	return fixedStub(cmp.Or(mime.TypeByExtension(filepath.Ext(path)), "application/json"), body), nil
}

// mockStub passes requests to a server on this machine, with the Host that they came with.
func mockStub(address string, log *slog.Logger) (http.Handler, error) {
	mock, err := url.Parse(address)
	if err != nil || mock.Scheme != "http" && mock.Scheme != "https" || !isLoopback(mock.Hostname()) || mock.User != nil {
		return nil, errors.New("a mock must be on loopback; give a URL such as http://127.0.0.1:8080")
	}
	// With no idle connections, there is nothing to close.
	transport := &http.Transport{DisableCompression: true, DisableKeepAlives: true}
	return relay(transport, log, func(r *httputil.ProxyRequest) {
		r.SetURL(mock)
		r.Out.Host = r.In.Host
	}), nil
}
