#!/bin/sh
# Installs the committed HEAD in both ways that docs/install.md gives, and has
# each copy run a handler from a module of its own, once the source is gone.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

git clone --quiet "file://$root" source
(cd source && GOBIN=$work/from-clone go install ./cmd/sluice)

archive=$(VERSION=v0.0.0-test source/scripts/dist.sh dist)
(cd dist && shasum -a 256 --check SHA256SUMS)
mkdir from-archive
tar -xzf "$archive" -C from-archive --strip-components 1
from-archive/sluice version | grep v0.0.0-test

mkdir shop
cp source/functions/orders/main.go source/go.sum source/samples/orders.jsonl shop
sed 's|^module .*|module example.com/shop|' source/go.mod >shop/go.mod
rm -rf source

cd shop
for copy in from-clone from-archive; do
	"$work/$copy/sluice" run . --send orders.jsonl --json >report.json
	# One of the sample's orders can never be charged, and all others are.
	for want in "\"succeeded\":$(($(wc -l <orders.jsonl) - 1))," '"dead_lettered":1,'; do
		if ! tr -d ' \n' <report.json | grep -qF "$want"; then
			echo "$copy: the report lacks $want" >&2
			cat report.json >&2
			exit 1
		fi
	done
	echo "$copy: ok"
done
