//go:build interop

package interop_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestOpenTofuAppliesAndDestroysTheSample(t *testing.T) {
	t.Parallel()
	s := serve(t)
	providers := must(filepath.Glob(filepath.Join(tools, "plugins/*/hashicorp/aws/*/*")))
	if len(providers) != 1 {
		t.Fatalf("found the AWS providers %q, want one", providers)
	}
	code := t.TempDir()
	build("functions/orders", filepath.Join(code, "bootstrap"))
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	write := func(name string, content []byte) error {
		return os.WriteFile(filepath.Join(s.dir, name), content, 0o600)
	}
	if err := errors.Join(
		archive.AddFS(os.DirFS(code)), archive.Close(), write("orders.zip", zipped.Bytes()),
		write("main.tf", must(os.ReadFile(filepath.Join(repository, "samples/terraform/main.tf")))),
		// An override needs no tofu init, which would go to the network.
		write(".tofurc", fmt.Appendf(nil, "provider_installation {\n dev_overrides { \"hashicorp/aws\" = %q }\n}\n", providers[0])),
	); err != nil {
		t.Fatal(err)
	}
	s.env = append(s.env, "TF_VAR_endpoint="+s.url, "TF_CLI_ARGS=-no-color", "TF_INPUT=0")

	s.run("tofu", "apply", "-auto-approve")
	s.aws("sqs send-message --queue-url "+s.run("tofu", "output", "-raw", "queue_url")+" --message-body", `{"id":"o-1","item":"tea","cents":250}`)
	s.eventually("o-1: charged $2.50 for tea", "logs tail /aws/lambda/orders")

	s.run("tofu", "plan", "-detailed-exitcode")      // which fails if there is a change
	t.Log(s.run("tofu", "destroy", "-auto-approve")) // the provider takes minutes to believe that a queue has gone
	wantText(t, s.aws("sqs list-queues --query QueueUrls"), "None")
	wantText(t, s.aws("lambda list-functions --query Functions")+s.aws("lambda list-event-source-mappings --query EventSourceMappings"), "")
}
