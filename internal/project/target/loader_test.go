package target_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/target"
)

func TestNotesNameFlagsOnlyToTheCommand(t *testing.T) {
	for name, text := range map[string]string{
		"template.yaml": `
Resources:
  Worker:
    Type: AWS::Lambda::Function
    Properties:
      Runtime: python3.13
      Handler: index.handler
      Code: {ZipFile: pass}
      Environment: {Variables: {STAGE: !ImportValue stage}}
`,
		"main.tf": `
variable "stage" {}
resource "aws_lambda_function" "worker" {
  function_name = "worker"
  runtime       = "python3.13"
  handler       = "index.handler"
  environment {
    variables = { STAGE = var.stage }
  }
}
`,
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		for inTest, want := range map[bool]string{false: "give it with --parameter stage=VALUE", true: `give Load the parameter "stage=VALUE"`} {
			p, err := target.ReadTemplates(project.Options{Region: "us-east-1", Account: "123456789012", InTest: inTest}, path)
			if err != nil {
				t.Fatal(err)
			}
			if notes := strings.Join(p.SettingNotes(), "\n"); !strings.Contains(notes, want) || inTest && strings.Contains(notes, " --") {
				t.Errorf("%s: the notes are %q, want %q", name, notes, want)
			}
		}
	}
}
