#!/bin/sh
# Adds sluicetest to a module that is on older AWS libraries, runs a test there,
# and fails if a module that the handler links has changed its version.
# Then checks that go test repeats no pass after an edit outside that module.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/importer"
cd "$work/importer"
export GOWORK=off CGO_ENABLED=0

linked() {
	go list -deps -f '{{with .Module}}{{.Path}} {{.Version}}{{end}}' . | sort -u
}

cp "$root/scripts/testdata/importer/main.go" .
go mod init example.com/importer
go get github.com/aws/aws-lambda-go@v1.47.0 github.com/aws/aws-sdk-go-v2@v1.43.4 github.com/aws/aws-sdk-go-v2/service/sqs@v1.46.4
go mod tidy
linked >before

cp "$root/scripts/testdata/importer/main_test.go" .
go mod edit -require github.com/sluice/sluice@v0.0.0 -replace "github.com/sluice/sluice=$root"
go mod tidy
linked >after

if ! diff before after; then
	echo "Adding sluicetest changed the handler's modules. Lower these requirements in sluice's go.mod." >&2
	exit 1
fi
go test .

cp "$root/scripts/testdata/importer/project_test.go" .
cp -R "$root/sluicetest/testdata/template.yaml" "$root/sluicetest/testdata/worker" ..
sed 's/importer/worker/' go.mod >../worker/go.mod
cp go.sum ../worker
# go test caches nothing that has read a file in the two seconds after it was saved.
find "$work" -exec touch -t 202001010000 {} +

# Usage: expect TEST TEXT. Runs the test, and fails unless its output has the text.
expect() {
	go test -run "$1" . >../output 2>&1 || true
	if ! grep -F "$2" ../output; then
		cat ../output
		echo "The output of $1 should have had \"$2\"." >&2
		exit 1
	fi
}

# Usage: edit FILE SED-SCRIPT
edit() { sed "$2" "$1" >../edited && cat ../edited >"$1"; }

expect Worker "ok  "
edit ../worker/main.go 's/case "fatal"/case "a kettle"/'
expect Worker "fate is dead_lettered"

expect Template "ok  "
expect Template "(cached)"
edit ../template.yaml 's/Default: 5/Default: 4/'
expect Template "deliveries are 4"
