package cfn

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/project"
)

// localPath returns where the code of a function or a layer is on this machine,
// or "" if it is only in S3.
func (r *resource) localPath(location value) string {
	local := r.properties().child(r.Position, ".Metadata", r.node.get("Metadata")).ignoringUnresolved().get("aws:asset:path").text()
	switch {
	case local != "":
	case location.eval().is(objectKind):
		if local = r.stack.asset(location.get("S3Key").textIfKnown()); local == "" {
			return ""
		}
	case isRemote(location.text()):
		return ""
	default:
		local = location.text()
	}
	return beside(r.stack.file, local)
}

// asset returns the path of what the CDK or the Serverless Framework uploads as key, or "".
func (s *stack) asset(key string) string {
	s = s.outermost() // it lists the assets of its nested stacks too
	if name, ok := strings.CutSuffix(s.file, ".template.json"); ok && s.assets == nil {
		s.assets, _ = s.parseFile(name + ".assets.json") // without it there are no assets
	}
	hash := strings.TrimSuffix(path.Base(key), path.Ext(key))
	return cmp.Or(s.assets.get("files", hash, "source", "path").plain(), s.artifacts[path.Base(key)])
}

// isBuilt reports whether sam build wrote the template. Such a template still has
// the BuildMethod of code that is already built.
func (s *stack) isBuilt() bool {
	return firstFile(filepath.Dir(s.outermost().file), []string{filepath.Join("..", "build.toml")}) != ""
}

var makefiles = []string{"Makefile", "makefile", "GNUmakefile"}

// makefile returns the source that make builds for r, whose code is in dir. As in sam build,
// Metadata's ContextPath says where the Makefile is, and its WorkingDirectory says where
// make runs. Both default to its ProjectRootDirectory, or else to dir.
func (r *resource) makefile(dir string) project.Source {
	folder := func(key, fallback string) string {
		if path := r.node.get("Metadata", key).plain(); path != "" {
			return beside(r.stack.file, path)
		}
		return fallback
	}
	dir = folder("ProjectRootDirectory", dir)
	context := folder("ContextPath", dir)
	source := project.Source{Kind: project.Makefile, Path: folder("WorkingDirectory", dir), Text: r.id}
	switch file := firstFile(context, makefiles); {
	case file == "":
		return noSource("%s has no Makefile", context)
	case !isDir(source.Path):
		return noSource("%s does not exist", source.Path)
	case context != source.Path:
		source.Makefile = file
	}
	return source
}

// otherLanguage says what to do about a custom runtime in a language that sluice does not
// build, or returns "". Path is the function's code, which may not have been built yet.
func otherLanguage(path, buildMethod string) string {
	has := func(patterns ...string) bool {
		for dir := path; ; dir = filepath.Dir(dir) {
			for _, pattern := range patterns {
				if found, _ := fs.Glob(os.DirFS(dir), pattern); found != nil { // the patterns are valid
					return true
				}
			}
			if isDir(dir) && !slices.Contains(strings.Split(filepath.ToSlash(dir), "/"), "target") || dir == filepath.Dir(dir) {
				return false
			}
		}
	}
	switch {
	case strings.HasPrefix(buildMethod, "rust") || has("Cargo.toml"):
		return "it is Rust; run cargo build, and use the executable in target/debug"
	case strings.HasPrefix(buildMethod, "dotnet") || has("*.csproj", "*.fsproj"):
		return "it is .NET; run dotnet publish for this machine, and use the executable"
	case has("pom.xml", "build.gradle", "build.gradle.kts"):
		return "it is Java; build its native image for this machine, and use the executable"
	}
	return ""
}

// unsupportedRuntime says why a function of a managed runtime has no code.
func unsupportedRuntime(runtime string) string {
	reason := "sluice does not run " + runtime
	if strings.HasPrefix(runtime, "java") || strings.HasPrefix(runtime, "dotnet") {
		reason += ", only an executable that has Lambda's runtime client built in"
	}
	return reason
}

// language returns the language in which the user wrote r.
func (r *resource) language() project.Language {
	switch s := r.stack.outermost(); {
	case s.synthesized || r.node.get("Metadata", "aws:cdk:path") != nil:
		return project.CDK
	case r.generated || strings.HasPrefix(r.typ, "AWS::Serverless::"):
		return project.SAM
	}
	return project.CloudFormation
}

// artifact returns what the template says about where a function's code comes from.
func (f *declaredFunction) artifact(v value) project.Artifact {
	location, _ := codeOf(v)
	metadata := f.node.get("Metadata")
	a := project.Artifact{Image: v.get("ImageUri").textIfKnown(), Path: f.localPath(location)}
	if location.eval().is(objectKind) {
		a.Image, a.S3Key = location.get("ImageUri").textIfKnown(), cmp.Or(location.get("S3Key").textIfKnown(), location.get("Key").textIfKnown())
	} else if rest, ok := strings.CutPrefix(location.text(), "s3://"); ok {
		_, a.S3Key, _ = strings.Cut(rest, "/")
	}
	if context := metadata.get("DockerContext"); context.isScalar() {
		a.Path = beside(f.stack.file, context.text)
	}
	if source := f.config.Source; source.Kind == project.Makefile {
		a.Makefile = cmp.Or(source.Makefile, firstFile(source.Path, makefiles))
	}
	a.NotGo = a.Path != "" && otherLanguage(a.Path, metadata.get("BuildMethod").plain()) != ""
	a.Names = strings.FieldsFunc(metadata.get("aws:cdk:path").plain()+"/"+metadata.get("Dockerfile").plain(), func(r rune) bool { return r == '/' })
	return a
}

// textIfKnown returns a text that only helps to find code, or "" if it cannot be evaluated.
func (v value) textIfKnown() string {
	text, _ := v.owner.stack.evalText(v.node)
	return text
}

// codeOf returns the properties that say where a function's code is, or hold it.
func codeOf(function value) (location, inline value) {
	switch code := function.get("Code"); {
	case code.eval().is(objectKind):
		return code, code.get("ZipFile")
	case code.present(): // aws cloudformation package accepts a local path here
		return code, function.get("InlineCode")
	}
	return function.get("CodeUri"), function.get("InlineCode")
}
