package source

import (
	"path/filepath"
	"regexp"
	"strings"
)

var (
	// These match a language's comments and strings, so that neither is taken for the other.
	pythonText = regexp.MustCompile(`(?s)""".*?"""|'''.*?'''|#[^\n]*|` + quoted)
	nodeText   = regexp.MustCompile("(?s)/\\*.*?\\*/|//[^\n]*|`[^`]*`|" + quoted)

	definition = regexp.MustCompile(`^(?:(?:export|default|async|def|class|function|const|let|var)\s+)*(?:(?:module\.)?exports\.)?([\w$]+)\s*[=(:{]`)
	identifier = regexp.MustCompile(`[\w$]+`)
	// listing matches an item of batchItemFailures, or the call of Powertools that makes them.
	listing = regexp.MustCompile(`\bitemIdentifier["']?\s*[:=,}]|\b(process_partial_response|async_process_partial_response|processPartialResponse(Sync)?)\(`)
)

const quoted = `"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`

// scriptFailure returns the line at which a Python or Node.js handler lists a failed
// message, or 0. It reads the handler and the top-level definitions of the same file that
// the handler uses, and tells them apart by their indentation.
func scriptFailure(text, runtime, handler string) int {
	lines := strings.Split(codeOnly(text, runtime), "\n")
	definitions := map[string][]int{} // the indexes of each one's lines
	name := ""
	for i, line := range lines {
		if line != "" && !strings.ContainsAny(line[:1], " \t\r)]}") {
			name = ""
			if match := definition.FindStringSubmatch(line); match != nil {
				name = match[1]
			}
		}
		definitions[name] = append(definitions[name], i)
	}
	delete(definitions, "")
	for pending := []string{strings.TrimPrefix(filepath.Ext(handler), ".")}; len(pending) > 0; pending = pending[1:] {
		for _, i := range definitions[pending[0]] {
			if listing.MatchString(lines[i]) {
				return i + 1
			}
			pending = append(pending, identifier.FindAllString(lines[i], -1)...)
		}
		delete(definitions, pending[0])
	}
	return 0
}

// codeOnly removes comments and all strings but the key of an item, and keeps the lines.
func codeOnly(text, runtime string) string {
	prose := nodeText
	if isPython(runtime) {
		prose = pythonText
	}
	return prose.ReplaceAllStringFunc(text, func(match string) string {
		if strings.Trim(match, `"'`) == "itemIdentifier" {
			return match
		}
		return strings.Repeat("\n ", strings.Count(match, "\n"))
	})
}
