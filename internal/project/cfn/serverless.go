package cfn

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
)

// serverlessTemplate is the template that the Serverless Framework's package command writes.
const serverlessTemplate = "cloudformation-template-update-stack.json"

var serverlessFiles = []string{"serverless.yml", "serverless.yaml", "serverless.json", "serverless.ts", "serverless.js"}

// serverlessPackage returns the packaged template at or under dir, or "".
func serverlessPackage(dir string) string {
	return firstFile(dir, []string{serverlessTemplate, filepath.Join(".serverless", serverlessTemplate)})
}

// openServerless adds the stack that serverless package wrote. The service's own file is not
// read, since its variables and plugins need the framework.
func (l *loader) openServerless(dir string) error {
	file := serverlessPackage(dir)
	if file == "" {
		return fmt.Errorf("%s is for the Serverless Framework; run serverless package in its folder, and sluice will load what that writes to .serverless",
			firstFile(dir, serverlessFiles))
	}
	root, err := l.parseFile(file)
	if err != nil {
		return err
	}
	state, err := l.parseNamed(Position{file, 1}, beside(file, "serverless-state.json"))
	if err != nil {
		return err
	}
	service := state.get("service")
	name := service.get("service").plain() + "-" + cmp.Or(service.get("provider", "stage").plain(), "dev")
	s := l.addStack(file, cmp.Or(l.StackName, service.get("provider", "stackName").plain(), name), root)
	s.findArtifacts(service)
	if source := firstFile(beside(file, ".."), serverlessFiles); isNewer(source, file) {
		l.note(Position{source, 1}, "changed since it was packaged; run serverless package again")
	}
	return nil
}

// findArtifacts lists the service's zips. Those that the user built stay where they are.
func (s *stack) findArtifacts(service *node) {
	s.artifacts = map[string]string{}
	owners := []*node{service}
	for _, section := range []string{"functions", "layers"} {
		for m := range service.get(section).all() {
			owners = append(owners, m.value)
		}
	}
	for _, owner := range owners {
		artifact := filepath.ToSlash(owner.get("package", "artifact").plain())
		if name := path.Base(artifact); artifact != "" && !isRemote(artifact) && !filepath.IsAbs(artifact) {
			s.artifacts[name] = path.Join("..", artifact)
		} else if filepath.IsAbs(artifact) {
			s.artifacts[name] = artifact
		}
	}
	entries, _ := os.ReadDir(filepath.Dir(s.file)) // the template has just been read from it
	for _, entry := range entries {
		s.artifacts[entry.Name()] = entry.Name()
	}
}

func isNewer(file, than string) bool {
	a, errA := os.Stat(file)
	b, errB := os.Stat(than)
	return errA == nil && errB == nil && a.ModTime().After(b.ModTime())
}
