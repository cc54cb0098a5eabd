//go:build browser

package browser_test

import (
	"flag"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
)

var firefoxProgram = flag.String("firefox", "", "run the tests in this Firefox `program`, and not in Chromium")

// openTab opens a tab for one test, and calls logged with each line of its console.
var openTab = openChromium

// The test binary is also a handler, since only a process has a log. It prints
// its message and fails with it.
func TestMain(m *testing.M) {
	if os.Getenv("AWS_LAMBDA_RUNTIME_API") != "" {
		lambda.Start(func(event events.SQSEvent) error {
			fmt.Println(event.Records[0].Body)
			return fmt.Errorf("refused %s", event.Records[0].Body)
		})
	}
	flag.Parse()
	if *firefoxProgram == "" {
		m.Run()
		return
	}
	f, err := startFirefox(*firefoxProgram)
	if err != nil {
		log.Fatal(err)
	}
	openTab = f.open
	m.Run()
	if err := f.stop(); err != nil {
		log.Fatal(err)
	}
}
