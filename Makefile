export GOTOOLCHAIN := go1.27.3
export CGO_ENABLED := 0

TOOLS_DIR ?= .tools
override TOOLS_DIR := $(abspath $(TOOLS_DIR))
export TOOLS_DIR

PROCS ?= 6
FOCUS ?=
# Through the environment, a regular expression needs no quoting for the shell.
export FOCUS

.DEFAULT_GOAL := help
.PHONY: help tools build generate verify test test-unit test-suites demo cluster
# Steps share .tools and bin, and each already uses every core.
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

tools: ## Install the programs of the local cluster, and Helm
	@hack/install-tools.sh kubernetes etcd kwok helm

build: ## Build every program into bin/
	go build -buildvcs=false -ldflags "-s -w" -o bin/ ./cmd/... ./test/cmd/...

generate: ## Write the CRDs and deep-copy functions
	@hack/generate.sh

verify: ## Check formatting, lint, go.mod and generated files
	@hack/verify.sh

test: test-unit test-suites ## Run every test

test-unit: tools build ## Run the tests outside test/suites
	go test $$(go list ./... | grep -v /test/suites)

test-suites: tools build ## Run test/suites on PROCS clusters; FOCUS=regex picks specs
	go run github.com/onsi/ginkgo/v2/ginkgo --procs=$(PROCS) --keep-going $${FOCUS:+"--focus=$$FOCUS"} ./test/suites/...

demo: tools build ## Watch Ebbtide at work on a local cluster
	@bin/demo

cluster: tools build ## Keep a local cluster with Ebbtide running until Ctrl-C
	@bin/cluster
