package build

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Scope tells the user's code from the rest of a folder. Only the code is copied and watched.
type Scope struct {
	outDir    string
	installed map[string]bool // what pip install --target has put in the folder
	outputs   []fs.FileInfo   // where sluice's own output goes
}

// ScopeOf returns the scope of the code in dir, which is built into outDir.
func ScopeOf(dir, outDir string) Scope {
	s := Scope{installed: map[string]bool{}}
	s.outDir, _ = RealPath(outDir) // if it does not exist, there is nothing to ignore
	for _, output := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := output.Stat(); err == nil && info.Mode().IsRegular() {
			s.outputs = append(s.outputs, info)
		}
	}
	records, _ := fs.Glob(os.DirFS(dir), "*.dist-info/RECORD") // the pattern is valid
	for _, record := range records {
		content, _ := os.ReadFile(filepath.Join(dir, record))
		for line := range strings.Lines(string(content)) {
			if folder, _, ok := strings.Cut(line, "/"); ok && folder != ".." {
				s.installed[filepath.Join(dir, folder)] = true
			}
		}
	}
	return s
}

// notCode matches the names of what editors and tools write, and of sluice's own
// log and database, which change whenever a function runs.
var notCode = []string{".*", "#*", "*~", "node_modules", "__pycache__", "*.log", "nohup.out", "sluice.db*"}

// Ignores reports whether a file or folder is no part of the user's code.
func (s Scope) Ignores(path string) bool {
	if path == s.outDir || s.installed[path] || slices.ContainsFunc(notCode, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, filepath.Base(path)) // the patterns are valid
		return matched
	}) {
		return true
	}
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	if info.IsDir() {
		_, err := os.Stat(filepath.Join(path, "pyvenv.cfg")) // a Python virtual environment
		return err == nil
	}
	return slices.ContainsFunc(s.outputs, func(output fs.FileInfo) bool { return os.SameFile(info, output) })
}

// aboutProject matches the names of the files that describe a project to people.
var aboutProject = regexp.MustCompile(`(?i)^(readme|changelog|contributing|licen[cs]e)(\.(md|rst|txt))?$`)

// IsAboutProject reports whether a file is one such as README.md, whose edits change no handler.
func IsAboutProject(path string) bool { return aboutProject.MatchString(filepath.Base(path)) }
