# `make help` lists the targets.

MVN ?= mvn -B -ntp -q -Dorg.slf4j.simpleLogger.log.org.apache.maven.plugin.compiler=warn
PYTHON ?= python3
# A virtual environment that you name here is used as it is.
VENV ?= .venv
# Passed to pytest, as in: make conformance ARGS='-m basics'
ARGS ?=
# Of the system tests. Each waits for much of its time, so two cores have room for three.
WORKERS ?= 3

VERSION := $(shell sed -n 's|^  <version>\(.*\)</version>|\1|p' pom.xml)
PACKAGE := dist/turboprop-$(VERSION)
TOOLS := "$(abspath $(VENV))"/bin
PYTHON_READY := $(if $(filter .venv,$(VENV)),.venv/installed)
SCRIPTS := .ci/run deploy/sandbox/src/main/bin/turboprop deploy/assemble-sdk deploy/check-prerequisites \
	system-tests/bench/run $(wildcard system-tests/rig/install-*) system-tests/rig/real-cluster
WEBUI := admin-service/src/main/webui
CONSOLE := npm --prefix $(WEBUI) --silent run
FUZZ_TOOLS := com.code-intelligence:jazzer:0.30.0 com.code-intelligence:jazzer-api:0.30.0 org.assertj:assertj-core:3.27.7
KEYCLOAK := org.keycloak:keycloak-quarkus-dist:26.4.7:tar.gz
ENGINES ?= turboprop temporal restate
# For `make images`: docker or podman, the base image if not the Dockerfile's, and the start of each image's name.
CONTAINER_TOOL ?= $(shell docker info >/dev/null 2>&1 && echo docker || echo podman)
BASE_IMAGE ?=
IMAGE_PREFIX ?= turboprop
IMAGE_OPTIONS ?=
IMAGES := admin propeller gateway gateway-python sandbox
TEST_BASE := localhost/turboprop-test/base
ON_TEST_BASE := CONTAINER_TOOL=podman BASE_IMAGE=$(TEST_BASE) IMAGE_OPTIONS=--network=host
ON_NODE := $(TOOLS)/python -m rig.on_node
# ARGS may leave one of two pytest runs without a test.
OR_NONE_SELECTED := $(if $(ARGS),|| test $$? = 5)
SCRIPTS += deploy/image/serve deploy/image/probe $(addprefix system-tests/images/,make-base with-podman start-*)

export AWS_EC2_METADATA_DISABLED := true

# Targets run in the order in which they are named, except for those given to SIDE_BY_SIDE.
# Those have no prerequisites: make can overlook that one has ended until the other target has too.
ifndef PARALLEL
.NOTPARALLEL:
endif
SIDE_BY_SIDE := --no-print-directory --jobs=2 PARALLEL=yes
IN_ORDER := --no-print-directory PARALLEL=

.PHONY: help demo test test-cluster test-keycloak test-scale test-stores bench bench-scale bench-python bench-pods bench-reads dist archive wheel wheel-file package services lint format unit-tests conformance \
	system-tests chaos chaos-pods soak takeover fuzz fixture images test-images clean prerequisites \
	test-build test-built test-compile test-scripts test-java test-package lint-python lint-console lint-java console-tests java-tests

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "  make %-13s %s\n", $$1, $$2}'

demo: package $(PYTHON_READY) ## Build, start a sandbox, run an example and print its result
	@$(TOOLS)/python examples/demo.py $(PACKAGE)/bin/turboprop

test: test-build test-built ## Run every check and test

# Both of its halves need the console's packages, and must not install them at once.
test-build: prerequisites
	node $(WEBUI)/build.mjs prepare
	$(MAKE) $(SIDE_BY_SIDE) test-compile test-scripts

test-compile:
	$(MAKE) $(IN_ORDER) services

test-scripts:
	$(MAKE) $(IN_ORDER) lint-python lint-console console-tests

test-built:
	$(MAKE) $(SIDE_BY_SIDE) test-java test-package

# It compiles only the tests, and so changes nothing that test-package is running.
test-java:
	$(MAKE) $(IN_ORDER) lint-java java-tests JAVA_TEST_OPTIONS=-Dmaven.main.skip

test-package:
	$(MAKE) $(IN_ORDER) archive wheel-file conformance system-tests

# A fault of the only node would hit the chart's own pods too, so those tests run on a sandbox beside the node.
test-cluster: export CONTAINERS_CONF := $(abspath system-tests/images/containers.conf)
test-cluster: $(PYTHON_READY) ## As root: install the chart on a real Kubernetes node, and run the conformance suite and the pod scenarios
	system-tests/images/make-base $(TEST_BASE)
	$(MAKE) images $(ON_TEST_BASE) IMAGES='admin propeller gateway'
	cd system-tests && $(ON_NODE) --chart $(TOOLS)/pytest -m 'cluster and not disturbs_node' $(ARGS) $(OR_NONE_SELECTED)
	cd system-tests && $(ON_NODE) $(TOOLS)/pytest -m disturbs_node $(ARGS) $(OR_NONE_SELECTED)

test-keycloak: package $(PYTHON_READY) ## Sign in at a real Keycloak, as the provider of people and as the external server
	$(MVN) -N dependency:copy -Dartifact=$(KEYCLOAK) -Dmdep.stripVersion -DoutputDirectory=target/keycloak
	cd system-tests && $(TOOLS)/pytest -m keycloak $(ARGS)

test-scale: services $(PYTHON_READY) ## Run the tests that are too large for `make test`
	cd system-tests && $(TOOLS)/pytest -m scale $(ARGS)

test-stores: package $(PYTHON_READY) ## Test Google Cloud Storage and Azure Blob Storage on their emulators, with flytekit too
	system-tests/rig/install-fake-gcs --build
	$(filter-out -q,$(MVN)) -pl common-runtime -am test -Dtest='*BlobStoreTest' -Dsurefire.failIfNoSpecifiedTests=false
	cd system-tests && $(TOOLS)/pytest -m stores $(ARGS) $(OR_NONE_SELECTED)
	cd system-tests && for store in azure google; do \
		$(TOOLS)/python -m rig --store $$store -m 'basics or dynamic' $(ARGS) $(OR_NONE_SELECTED) || exit; \
	done

chaos: services $(PYTHON_READY) ## Run replicas under load and faults for 30 minutes, and check the guarantees
	cd system-tests && $(TOOLS)/python -m chaos run $(ARGS)

chaos-pods: services $(PYTHON_READY) ## As root: the same with cold and warm pods on a real Kubernetes node, and faults of that node
	cd system-tests && $(ON_NODE) $(TOOLS)/python -m chaos pods $(ARGS)

soak: services $(PYTHON_READY) ## Run replicas under load for 30 minutes, and fail if anything grows
	cd system-tests && $(TOOLS)/python -m chaos soak $(ARGS)

takeover: services $(PYTHON_READY) ## Measure how long work waits when a replica is killed or stopped
	cd system-tests && $(TOOLS)/python -m chaos takeover

fuzz: prerequisites $(PYTHON_READY) ## Fuzz everything that is parsed or interpreted, for a minute each
	$(MVN) package -DskipTests -Dquarkus.build.skip
	for tool in $(FUZZ_TOOLS); do $(MVN) -N dependency:copy -Dartifact=$$tool -DoutputDirectory=target/fuzz/tools || exit; done
	cd system-tests && $(TOOLS)/python -m fuzz $(ARGS)

fixture: package $(PYTHON_READY) ## Write the fixture of the stored formats; ARGS=--overwrite replaces it
	cd system-tests && $(TOOLS)/python -m formats $(ARGS)

bench: package $(PYTHON_READY) ## Measure Turboprop beside Temporal and Restate
	@rm -f dist/bench.jsonl
	@for engine in $(ENGINES); do \
		TURBOPROP_HOME="$(abspath $(PACKAGE))" TURBOPROP_PYTHON=$(TOOLS)/python \
			PEERS_MODES=like-for-like PEERS_RESULTS="$(abspath dist/bench.jsonl)" \
			system-tests/bench/run $$engine $(ARGS) || exit; \
	done
	@$(TOOLS)/python system-tests/bench/compare.py < dist/bench.jsonl

bench-scale: services $(PYTHON_READY) ## Measure large workflows, separate services and the cost of a step
	@cd system-tests && $(TOOLS)/python -m bench.scale $(ARGS)

bench-python: package $(PYTHON_READY) ## Measure Python tasks warm and cold, and the sandbox's start
	@cd system-tests && $(TOOLS)/python -m bench.python_tasks $(ARGS)

bench-pods: package $(PYTHON_READY) ## As root: measure Python tasks in cold and warm pods, on a real Kubernetes node
	@cd system-tests && $(ON_NODE) $(TOOLS)/python -m bench.pods $(ARGS)

bench-reads: package $(PYTHON_READY) ## Time the lists and gets of clients at 10,000 and 1,000,000 executions
	@cd system-tests && $(TOOLS)/python -m bench.reads $(ARGS)

images: services ## Build the images of the services and the sandbox
	for image in $(IMAGES); do \
		BUILDAH_FORMAT=docker $(CONTAINER_TOOL) build $(IMAGE_OPTIONS) $(if $(BASE_IMAGE),--build-arg BASE_IMAGE=$(BASE_IMAGE)) \
			--file deploy/Dockerfile --target $$image --tag $(IMAGE_PREFIX)/$$image:$(VERSION) . || exit; \
	done

test-images: export CONTAINERS_CONF := $(abspath system-tests/images/containers.conf)
test-images: $(PYTHON_READY) ## As root: build the images on a local base, and run them and the compose file under podman
	system-tests/images/make-base $(TEST_BASE)
	$(MAKE) images $(ON_TEST_BASE)
	cd system-tests && $(TOOLS)/python -m rig.images
	cd system-tests && images/with-podman $(TOOLS)/pytest -m images $(ARGS)
	system-tests/images/with-podman $(filter-out -q,$(MVN)) -pl system-tests/containers test

dist: package archive ## Write dist/turboprop-VERSION.tar.gz

archive:
	tar -C dist -czf $(PACKAGE).tar.gz turboprop-$(VERSION)

wheel: package wheel-file ## Write the wheel for this platform, with its own Java, to dist/

wheel-file: $(PYTHON_READY)
	@rm -f dist/turboprop_server-*.whl
	TURBOPROP_PACKAGE=$(PACKAGE) $(TOOLS)/hatchling build --target wheel --directory dist

define assemble
	@rm -rf $(PACKAGE) && mkdir -p $(PACKAGE)
	@cp -R deploy/sandbox/target/quarkus-app $(PACKAGE)/lib
	@cp -R deploy/sandbox/src/main/bin LICENSE $(wildcard README.md CHANGELOG.md) docs examples $(PACKAGE)
	@deploy/assemble-sdk $(PACKAGE)
	@node deploy/assemble-docs.mjs $(PACKAGE)
	@echo "Built $(PACKAGE)/bin/turboprop"
endef

package: prerequisites ## Build only the turboprop command, in dist/turboprop-VERSION
	$(MVN) package -Dmaven.test.skip -Dquarkus.build.skip
	$(assemble)

services: prerequisites ## Build the command, and each service in its target/quarkus-app
	$(MVN) package -Dmaven.test.skip
	$(assemble)

unit-tests: console-tests java-tests ## Run the TypeScript and Java tests

console-tests: prerequisites
	$(CONSOLE) test

java-tests: export TURBOPROP_TEST_PYTHON := $(abspath $(VENV))/bin/python
java-tests: prerequisites $(PYTHON_READY)
	$(filter-out -q,$(MVN)) test $(JAVA_TEST_OPTIONS)

conformance: $(PYTHON_READY) ## Run the conformance suite against a fresh sandbox, as last built
	cd system-tests && $(TOOLS)/python -m rig $(ARGS)

system-tests: $(PYTHON_READY) ## Run the system tests against what was last built
	cd system-tests && $(TOOLS)/python -m rig.archives
	cd system-tests && $(TOOLS)/pytest -n $(WORKERS) $(ARGS)

lint: lint-python lint-console lint-java ## Check formatting, Python, TypeScript and shell scripts

lint-python: $(PYTHON_READY)
	$(TOOLS)/ruff format --check --quiet
	$(TOOLS)/ruff check --quiet
	$(TOOLS)/mypy
	$(TOOLS)/shellcheck $(SCRIPTS)

lint-console: prerequisites
	$(CONSOLE) lint

lint-java: prerequisites
	$(MVN) spotless:check

format: prerequisites $(PYTHON_READY) ## Format Java, Python and TypeScript
	$(TOOLS)/ruff check --quiet --fix-only
	$(TOOLS)/ruff format --quiet
	$(CONSOLE) format
	$(MVN) spotless:apply

clean: ## Remove what the build wrote, except .venv
	rm -rf dist target */target deploy/*/target system-tests/*/target

prerequisites:
	@deploy/check-prerequisites $(firstword $(MVN)) $(PYTHON)

.venv/installed: requirements-dev.txt | prerequisites
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	@touch $@
