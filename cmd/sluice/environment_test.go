package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEnvFileIsReadAsAShellWouldOrRefusedWithoutItsSecrets(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".env")
	for line, want := range map[string]string{
		`V=a#b # note`:        "a#b",
		`V="a = # b # c"`:     "a = # b # c",
		`V="{\"a\":\"\"}"`:    `{"a":""}`,
		`V=${FIRST}-$FIRST`:   "1-1",
		`V='${a:-b} \"" #'`:   `${a:-b} \"" #`,
		`# V= # ${a}`:         "",
		`V="say \"hunter2\""`: "error: line 2 would not be read",
		`V=${FIRST:-hunter2}`: "error: line 2 would not be read",
		`V=${first}`:          "error: line 2 would not be read",
		`V= # hunter2`:        "error: line 2 would not be read",
		`V=a # b # hunter2`:   "error: line 2 would not be read",
		`V="hunter2`:          "error: a value opens a quote",
		`V=hunter2$X`:         "error: V has a $NAME that no earlier line sets",
		"OOPS\nV=hunter2":     `error: near "OOPS"; give NAME=VALUE`,
	} {
		if err := os.WriteFile(path, []byte("FIRST=1\r\n"+line), 0o600); err != nil {
			t.Fatal(err)
		}
		variables, err := readEnvFile(path)
		if cause, refused := strings.CutPrefix(want, "error: "); refused {
			if text := fmt.Sprint(err); !strings.Contains(text, cause) || strings.Contains(text, "hunter2") {
				t.Errorf("%s gives the error %v, want %q", line, err, cause)
			}
		} else if err != nil || variables["V"] != want {
			t.Errorf("%s gives %q, %v; want %q", line, variables["V"], err, want)
		}
	}
}
