SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help
.NOTPARALLEL:

# scripts/need.sh puts the tools it fetches here.
export DISCLAW_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/disclaw/tools
export PATH := $(DISCLAW_TOOLS)/bin:$(PATH)
export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
DIST ?= dist

# The tests with the tag "root" fill a disk of their own, or act as another user.
ROOT_TAG := $(if $(filter 0,$(shell id -u)),root)
ROOT_NOTE := $(if $(ROOT_TAG),,@echo 'The tests with the tag "root" are left out. Run make as root to include them.')

.PHONY: help build dist demo test test-unit test-integration test-slow test-kubernetes test-engines simulate chaos bench bench-kubernetes lint picture

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-17s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Write bin/disclaw
	@scripts/need.sh go
	go build -buildvcs=false -ldflags '-X main.version=$(VERSION)' -o bin/disclaw ./cmd/disclaw

dist: ## Write an archive for each system, and checksums, to dist/
	@scripts/need.sh go zip
	@scripts/dist.sh '$(VERSION)' '$(DIST)'

demo: build ## Watch an agent at work in its container, with no account; DASHBOARD=1 leaves the dashboard open
	@scripts/need.sh docker bases
	@bin/disclaw demo $(if $(DASHBOARD),--dashboard)

test: test-unit test-integration ## Run the unit and the integration tests

test-unit: ## Run the tests that need no Docker, with the race detector
	@scripts/need.sh go cc
	@# Checking the pointers of SQLite's translated C, and a second's sleep at each exit, only cost time.
	CGO_ENABLED=1 CC='$(CC)' GORACE=atexit_sleep_ms=0 go test -tags '$(ROOT_TAG)' -race -gcflags='modernc.org/...=-d=checkptr=0' -p 3 -count=1 \
		$$(go list ./... | grep -Ev '/disclaw/integration(/|$$)')
	$(ROOT_NOTE)

test-integration: ## Run the tests on real containers
	@scripts/need.sh go docker bases
	@# Three packages at a time, since some mostly wait.
	go test -tags integration,$(ROOT_TAG) -p 3 -count=1 -timeout 20m ./integration/...
	$(ROOT_NOTE)

test-slow: ## Test the dashboard and a preview in Chromium, whole projects, Compose, the packages for all systems, and a short run under faults
	@scripts/need.sh go docker bases compose zip chromium vite axe
	@# The images come first: a build adds a network interface, and Chromium then drops its requests.
	go run ./integration/internal/agentimage minimal
	go run ./integration/internal/agentimage dev
	go test -tags slow -p 1 -count=1 -timeout 20m ./integration/dashboard ./integration/origins ./integration/developer ./integration/preview
	go test -tags slow -count=1 -timeout 40m ./integration/slow/...
	go test -tags slow -count=1 -timeout 20m ./integration/chaos

test-kubernetes: ## Test on a two-node cluster that this starts and ends, as root; PARTS='locks chart' picks parts
	@scripts/test-kubernetes.sh $(PARTS)

test-engines: ## Test on a current Docker, under gVisor and on Podman, as root; PARTS=podman picks parts
	@scripts/test-engines.sh $(PARTS)

simulate: ## Check 100,000 messages under faults, with a fake engine, chat and clock; SEED and MESSAGES change that
	@scripts/need.sh go
	go test -count=1 -timeout 0 -v ./internal/sim/simulation -worlds 1 -seed $(or $(SEED),$$RANDOM$$RANDOM) -messages $(or $(MESSAGES),100000)

chaos: ## Check 2,000 messages under kills, outages and people's changes, as root; CHAOS_SEED repeats a run
	@scripts/need.sh go docker bases
	go test -tags chaos -count=1 -timeout 90m -v ./integration/chaos

bench: build ## Measure speed and memory on Linux, and fail on a missed requirement; RUN=Latency picks a part
	@scripts/need.sh go docker bases chromium vite
	go test -tags bench -count=1 -timeout 40m -v -run '$(RUN)' ./integration/bench

bench-kubernetes: ## Compare a message on the test cluster with one on Docker, as root
	@scripts/test-kubernetes.sh bench

lint: ## Check formatting, Go code, go.mod, the shell scripts and the dashboard's types
	@scripts/need.sh go golangci-lint shellcheck tsc
	@files=$$(gofmt -l .); [[ -z $$files ]] || { printf 'Run gofmt -w on:\n%s\n' "$$files" >&2; exit 1; }
	go vet -tags integration,slow,chaos,bench,picture,record,root,kubernetes,engines ./...
	@# Cached findings name files by full path, so one from a checkout that is gone would lose its nolint.
	GOLANGCI_LINT_CACHE='$(DISCLAW_TOOLS)/lint-cache$(CURDIR)' golangci-lint run --allow-serial-runners
	go mod tidy -diff
	shellcheck --external-sources --source-path=SCRIPTDIR $$(find scripts images internal orchestrator -name '*.sh' -not -path '*/testdata/*') .ci/run
	tsc --project internal/web/jsconfig.json
	tsc --project internal/web/preview/jsconfig.json

picture: ## Retake the pictures in docs/images from simulated conversations
	@scripts/need.sh go docker bases chromium
	go test -tags picture -count=1 -p 1 -timeout 20m ./integration/picture ./integration/dashboard
