#!/bin/sh
# Builds a release archive and its checksum into dist/, or into the folder given.
# VERSION overrides git's description of the checkout. SQLite needs cgo, so the
# archive is for this machine's platform.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:-$root/dist}"
out=$(cd "${1:-$root/dist}" && pwd)
cd "$root"

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo dev)}
name=sluice_${version}_$(go env GOOS)_$(go env GOARCH)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
stage=$work/$name
mkdir -p "$stage/completions" "$stage/licenses/go"

CGO_ENABLED=1 go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$stage/sluice" ./cmd/sluice
for shell in bash zsh fish; do
	"$stage/sluice" completion "$shell" >"$stage/completions/sluice.$shell"
done
cp -R LICENSE README.md docs "$stage"

# The licences of what is linked in ask to travel with it. Some installations of
# Go keep theirs above GOROOT, or not at all.
find "$(go env GOROOT)/" -maxdepth 1 -name LICENSE -exec cp {} "$stage/licenses/go" \;
CGO_ENABLED=1 go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/sluice | sort -u |
	while read -r module folder; do
		mkdir -p "$stage/licenses/$module"
		find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' \) -exec cp {} "$stage/licenses/$module" \;
	done
chmod -R u+w "$stage"

tar -czf "$out/$name.tar.gz" -C "$work" "$name"
cd "$out"
shasum -a 256 sluice_*.tar.gz >SHA256SUMS
echo "$out/$name.tar.gz"
