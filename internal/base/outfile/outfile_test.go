package outfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/base/outfile"
)

func TestGoSourceIsRefusedBeforeAnythingIsCreated(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"main.go", "go.mod", "go.sum", "go.work"} {
		if _, err := outfile.Open("--junit", filepath.Join(dir, name)); err == nil || !strings.Contains(err.Error(), "would overwrite Go source") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if made, _ := os.ReadDir(dir); len(made) > 0 {
		t.Errorf("it created %v", made)
	}
}
