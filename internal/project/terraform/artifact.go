package terraform

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/project/terraform/eval"
)

// readArtifacts describes what each function is deployed from, so that its code can be found.
func (l *loader) readArtifacts() {
	// Archives and objects only help to find code, so errors in listing them are ignored.
	data, _ := l.config.DataSources("archive_file")
	managed, _ := l.config.Resources("archive_file")
	archives := map[string]*eval.Resource{}
	for _, archive := range slices.Concat(data, managed) {
		archives[l.path(archive.Get("output_path"))] = archive
	}
	objects, _ := l.instances("aws_s3_object", "aws_s3_bucket_object")
	uploads := map[string]string{} // files, by key
	for _, object := range objects {
		uploads[textIfShowable(object.Get("key"))] = l.path(object.Get("source"))
	}
	delete(archives, "")
	delete(uploads, "")

	// packageOf returns what a function or a layer is deployed from, and the archive that zips it.
	packageOf := func(r *reader) (string, *eval.Resource) {
		path := cmp.Or(l.path(r.Get("filename")), uploads[textIfShowable(r.Get("s3_key"))])
		archive := archives[path]
		if archive != nil {
			path = cmp.Or(l.path(archive.Get("source_dir")), l.path(archive.Get("source_file")), path)
		}
		for _, call := range r.Calls() {
			path = cmp.Or(path, l.sourcePath(call.Inputs["source_path"]))
		}
		return path, archive
	}
	layers := map[string]string{} // paths, by ARN
	for _, r := range l.optional("aws_lambda_layer_version") {
		layers[textIfShowable(r.Attribute("arn"))], _ = packageOf(r)
	}
	delete(layers, "")

	for _, f := range l.declaredFunctions() {
		path, archive := packageOf(f.reader)
		a := project.Artifact{Path: path, Image: textIfShowable(f.Get("image_uri")), S3Key: textIfShowable(f.Get("s3_key"))}
		if partlyKnown := textIfShowable(f.Get("filename")); path == "" && partlyKnown != "" {
			a.Names = append(a.Names, filepath.Base(partlyKnown))
		}
		if archive != nil {
			a.Names = append(a.Names, filepath.Base(l.path(archive.Get("output_path"))))
			f.config.Source = inlineSource(archive)
		}
		for _, call := range f.Calls() {
			a.Names = append(a.Names, call.Label)
			inputs := call.Strings()
			for _, name := range slices.Sorted(maps.Keys(inputs)) {
				a.Names = append(a.Names, inputs[name])
			}
		}
		f.config.Artifact, f.config.Source.Layers = a, f.readLayers(layers)
	}
}

// readLayers returns those of a function's layers whose content is a folder or a zip that exists.
func (f *function) readLayers(paths map[string]string) (layers project.Layers) {
	items := f.list(f.setting("Layers", f.Get("layers")))
	f.noteFault("the layers")
	if len(items) > len(layers) {
		f.refuse(f.Get("layers").Position(), "it has %d layers, and AWS allows %d", len(items), len(layers))
		f.failOnFault()
		return layers
	}
	for i, item := range items {
		path := paths[textIfShowable(item)]
		switch info, err := os.Stat(path); {
		case err == nil && info.IsDir():
			layers[i] = project.Layer{Kind: project.Folder, Path: path}
		case err == nil && filepath.Ext(path) == ".zip":
			layers[i] = project.Layer{Kind: project.Zip, Path: path}
		default:
			f.l.note(item.Position(), "left out a layer whose content is not in the project; install what the handler needs from it on this machine")
		}
	}
	return layers
}

// path returns the path that v gives, or "" if that is not known.
func (l *loader) path(v *eval.Value) string {
	if text := textIfShowable(v); text != "" && v.Unknown() == nil {
		return l.config.Path(text)
	}
	return ""
}

// sourcePath returns the first path in the source_path of terraform-aws-modules/lambda,
// which is a path, an object with one, or a list of those.
func (l *loader) sourcePath(v *eval.Value) string {
	if v == nil {
		return ""
	}
	if items, _ := v.List(); len(items) > 0 {
		v = items[0]
	}
	return cmp.Or(l.path(v), l.path(v.Get("path")))
}

// inlineSource returns the code of an archive whose one file is written in the configuration.
func inlineSource(archive *eval.Resource) project.Source {
	name, content := archive.Get("source_content_filename"), archive.Get("source_content")
	if files, _ := archive.Blocks("source"); len(files) == 1 {
		name, content = files[0].Get("filename"), files[0].Get("content")
	}
	if file, text := textIfShowable(name), textIfShowable(content); text != "" && (file == "index.py" || file == "index.js") {
		return project.Source{Kind: project.Inline, Text: text}
	}
	return project.Source{}
}
