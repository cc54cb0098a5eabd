package sluicetest

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/sluice/sluice"
)

const dummyKey = "sluicetest"

// AWSConfig returns a configuration for the AWS SDK whose calls reach this server
// in process, with no socket.
//
// A handler's call counts as its invocation's, and fails once that has timed out.
// It is known by the handler's context or, given another, by coming from the
// handler's goroutine or from one that the handler itself started.
func (s *Server) AWSConfig() aws.Config {
	return aws.Config{
		Region:       sluice.DefaultRegion,
		BaseEndpoint: aws.String(s.URL()),
		HTTPClient:   inProcess{s.Sluice},
		Credentials: aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: s.callers.accessKey(ctx), SecretAccessKey: dummyKey}, nil
		}),
	}
}

// inProcess is an HTTP client that calls a server's handler.
type inProcess struct{ server *sluice.Server }

func (c inProcess) Do(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	caller := r.Context()
	if err := caller.Err(); err != nil {
		return nil, err
	}
	// As over a socket, the server learns when the caller hangs up, and knows it
	// only by its access key.
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	defer context.AfterFunc(caller, hangUp)()
	served := r.Clone(ctx)
	served.Host, served.RemoteAddr, served.RequestURI = cmp.Or(r.Host, r.URL.Host), "127.0.0.1:0", r.URL.RequestURI()
	if served.Body == nil {
		served.Body = http.NoBody
	}

	w := httptest.NewRecorder()
	c.server.Handler().ServeHTTP(w, served)
	if err := caller.Err(); err != nil {
		return nil, err
	}
	response := w.Result()
	response.Request = r
	return response, nil
}

// Guard keeps a test binary away from your AWS account. Without it, a handler that
// loads the SDK's default configuration finds your real credentials.
//
//	func TestMain(m *testing.M) { sluicetest.Guard(); m.Run() }
//
// It replaces the AWS_ environment variables, apart from the region, with dummy
// credentials and a loopback endpoint that refuses connections.
//
// An init function runs before TestMain. If the package under test loads its
// configuration in one, write this instead, in a test file of the same package:
//
//	var _ = sluicetest.Guard()
func Guard() (restore func()) {
	before := replaceAWSVariables([]string{
		"AWS_REGION=" + cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), sluice.DefaultRegion),
		"AWS_ACCESS_KEY_ID=" + dummyKey,
		"AWS_SECRET_ACCESS_KEY=" + dummyKey,
		"AWS_ENDPOINT_URL=http://127.0.0.1:1",
		"AWS_MAX_ATTEMPTS=1",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true",
	})
	return func() { replaceAWSVariables(before) }
}

func replaceAWSVariables(variables []string) (replaced []string) {
	must := func(err error) {
		if err != nil {
			panic("sluicetest: cannot guard the environment: " + err.Error())
		}
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(strings.ToUpper(name), "AWS_") {
			replaced = append(replaced, variable)
			must(os.Unsetenv(name))
		}
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		must(os.Setenv(name, value))
	}
	return replaced
}
