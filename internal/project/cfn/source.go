package cfn

import (
	"cmp"
	"fmt"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/source"
)

func noSource(format string, args ...any) project.Source {
	return project.Source{Kind: project.NoSource, Reason: fmt.Sprintf(format, args...)}
}

func (f *declaredFunction) source(v value) (source project.Source) {
	code := v.get("Code")
	if code.eval().is(objectKind) {
		code.only("ImageUri S3Bucket S3Key S3ObjectStorageMode S3ObjectVersion SourceKMSKeyArn ZipFile")
	}
	if missed := v.try(func(v value) { source = f.declaredSource(v) }); missed != nil {
		return noSource("%s", missed.Message)
	}
	return source
}

func (f *declaredFunction) declaredSource(v value) project.Source {
	location, inline := codeOf(v)
	switch {
	case v.get("PackageType").text() == "Image":
		return noSource("it is a container image")
	case !source.IsNative(f.config.Runtime) && !source.IsScript(f.config.Runtime):
		return noSource("%s", unsupportedRuntime(f.config.Runtime))
	case inline.present() && source.IsScript(f.config.Runtime):
		return project.Source{Kind: project.Inline, Text: inline.text()}
	case inline.present():
		return noSource("inline code is for Python and Node.js")
	}
	path := f.localPath(location)
	if path == "" {
		return noSource("its code is in S3")
	}
	method := v.child(f.Position, ".Metadata", f.node.get("Metadata")).get("BuildMethod").text()
	if f.stack.isBuilt() {
		method = ""
	}
	found := f.sourceAt(path, method)
	if found.Kind == project.NoSource && source.IsNative(f.config.Runtime) {
		found.Reason = cmp.Or(otherLanguage(path, method), found.Reason)
	}
	return found
}

// sourceAt works out what kind of code is at path, which SAM may build with a Makefile.
func (f *declaredFunction) sourceAt(path, buildMethod string) project.Source {
	found := source.At(path, f.config.Runtime, f.config.Handler)
	switch {
	case !isDir(path):
	case buildMethod == "makefile":
		return f.makefile(path)
	case found.Kind == project.NoSource && buildMethod == "" && source.IsNative(f.config.Runtime):
		if made := f.makefile(path); made.Kind == project.Makefile { // SAM's default for a provided runtime
			return made
		}
	}
	return found
}
