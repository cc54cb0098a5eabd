#!/bin/sh
# Installs the clients that the interop tests run, under .tools/. It takes about
# 2 GB, and does nothing if they are already there.
set -eu

tools="$(cd "$(dirname "$0")/.." && pwd)/.tools"
conda="actionlint awscli=2 boto3 moto flask flask-cors nodejs opentofu terraform-provider-aws=6"
npm="@aws-sdk/client-sqs@3 @aws-sdk/client-dynamodb@3 @aws-sdk/lib-dynamodb@3 @aws-lambda-powertools/idempotency@2"

if [ "$(cat "$tools/interop/installed" 2>/dev/null)" = "$conda $npm" ]; then
	exit 0
fi
if ! command -v micromamba >/dev/null; then
	echo "interop/install.sh: micromamba is not on PATH. It installs the AWS CLI, boto3 and OpenTofu" \
		"from conda-forge; install it first (on macOS: brew install micromamba)." >&2
	exit 1
fi

rm -rf "$tools/interop"
# shellcheck disable=SC2086 # each word is a package
micromamba create --yes --quiet --prefix "$tools/interop" --override-channels --channel conda-forge $conda
# shellcheck disable=SC2086 # each word is a package
PATH="$tools/interop/bin:$PATH" npm install --no-audit --no-fund --loglevel error --prefix "$tools/interop/js" $npm
echo "$conda $npm" >"$tools/interop/installed"
