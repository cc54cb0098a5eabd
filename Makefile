GOLANGCI_LINT := .tools/bin/golangci-lint
TYPESCRIPT    := typescript@5.9
NODE_TYPES    := .tools/node_modules/@types/node
FIREFOX       ?= firefox-esr
MODULES       = $(shell go work edit -json | sed -n 's/.*"DiskPath": "\(.*\)".*/\1/p')

.PHONY: build demo test floor lint tidy interop browser firefox bench screenshot dist

build: ## bin/sluice
	go build -o bin/sluice ./cmd/sluice

demo: build ## twenty orders through a real handler, to their end
	bin/sluice run ./functions/orders --send samples/orders.jsonl

# By default the race detector sleeps for a second as each test binary exits.
test: ## needs only Go and a C compiler
	GORACE=atexit_sleep_ms=0 go test -race -shuffle=on work

floor: ## the library at the oldest versions that it asks for, and what importing it upgrades
	GOWORK=off go test ./...
	scripts/test-import.sh

lint: $(GOLANGCI_LINT) $(NODE_TYPES) ## needs Node.js too, to check the JavaScript's types
	for m in $(MODULES); do go -C $$m mod tidy -diff || exit; done
	$(GOLANGCI_LINT) run --build-tags interop,browser $(MODULES:%=%/...)
	go vet -tags interop,browser work
	GOOS=darwin go vet work
	GOOS=windows go vet work
	npx --yes --package $(TYPESCRIPT) tsc -p internal/httpapi/web
	npx --yes --package $(TYPESCRIPT) tsc -p runtime/bootstrap
	npx --yes --package $(TYPESCRIPT) tsc -p internal/httpapi/gateway/preload

tidy: ## every go.mod and go.sum
	for m in $(MODULES); do go -C $$m mod tidy || exit; done

interop: ## real AWS clients against the binary; needs micromamba and Node.js
	interop/install.sh
	go test -tags interop -count 1 -timeout 20m ./interop ./interop/explore

browser: ## the dashboard in headless Chromium
	go test -tags browser ./interop/browser

firefox: ## the same tests in headless Firefox
	go test -tags browser ./interop/browser -firefox $(FIREFOX)

bench: build ## BENCH="-sqs goaws=127.0.0.1:4100 -long" adds peers that are running, and long work
	go run ./bench $(BENCH)
	go test ./bench -run '^$$' -bench 'SecondRun|Reload' -benchtime 10x
	go test ./internal/project/cfn ./internal/project/terraform -run '^$$' -bench OneRole
	go test ./sluicetest -run TestSpeed -speed -v

screenshot: ## docs/timeline.png
	go test -tags browser ./interop/browser -run TestScreenshot -screenshot

dist: ## a release archive with checksums, in dist/
	scripts/dist.sh

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/.tools/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(NODE_TYPES):
	npm install --prefix .tools --no-save --no-audit --no-fund @types/node@20
