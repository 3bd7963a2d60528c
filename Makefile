# Every target builds with the same settings, so that build, test, vet and lint share one cache.
export CGO_ENABLED := 0

PACKAGES := ./... ./tests/...

# Tools are kept outside the checkout, by version, so that a fresh clone need not build them again.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/muster
CONTROLLER_GEN_VERSION := v0.23.0
GOLANGCI_LINT_VERSION := v2.16.0
CONTROLLER_GEN := $(TOOLS)/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

# Kubernetes learns its version from the linker. Without one, Helm refuses the cluster and a kubelet does not start.
KUBE_VERSION := $(shell awk '$$1 == "k8s.io/kubernetes" {print $$2}' tests/go.mod)
GO_BUILD := go build -ldflags '-X k8s.io/component-base/version.gitVersion=$(KUBE_VERSION)'
# gRPC's debug page calls methods by name, which makes the linker keep every method: a quarter of the binary.
LEAN := -tags grpcnotrace

.PHONY: build demo test bench bench-cores bench-week bench-faults bench-replacement storm fuzz lint crds chaos chaos-short soak

# bin/muster and bin/muster-sandbox. `go build -v` names each package that it compiles.
build: SHELL := bash
build: .SHELLFLAGS := -o pipefail -c
build:
	@echo "Building bin/muster and bin/muster-sandbox. The first build compiles Kubernetes, which takes minutes."
	@{ $(GO_BUILD) -v -o bin/ ./tests/cmd/muster-sandbox && $(GO_BUILD) $(LEAN) -v -o bin/ ./cmd/muster; } 2>&1 | $(PROGRESS)

# Turns the package names into a line for every hundred, and lets anything else, such as an error, through.
PROGRESS = { n=0; while IFS= read -r line; do \
	if [[ $$line == *[[:space:]]* ]]; then echo "$$line"; \
	elif (( ++n % 100 == 0 )); then echo "  $$n packages in $${SECONDS}s, now $$line"; fi; done; }

# The example jobs on a throw-away cluster, as a timeline.
demo: build
	@echo "Building the demo."
	@go run ./tests/cmd/demo

# -count=1 because Go's test cache does not know that the tests run the binaries in bin/.
# On two cores tests/e2e alone takes nearly the default timeout.
test: build
	go test -count=1 -timeout 25m $(TEST_FLAGS) $(PACKAGES)

# Real faults, in Docker. For example: make chaos CHAOS_FLAGS='--faults 20 --jobs 100'
chaos: build
	go run ./tests/cmd/chaos $(CHAOS_FLAGS)

chaos-short: CHAOS_FLAGS := --seed 1 --jobs 20 --faults 13 \
	--only kill-leader,stop-leader,freeze-leader,kill-nats-node,expire-watches,kill-gate,short-stall,odd-objects,bad-record,kill-node,shut-down-node,break-device-plugin,break-gpu
chaos-short: chaos

# 20,000 jobs come and go, and the process must not grow. For fewer: make soak SOAK_FLAGS='--jobs 5000'
soak: build
	go run ./tests/cmd/chaos soak $(SOAK_FLAGS)

# For example: make bench BENCH_FLAGS='--loads quiet,drain --schedulers kube-scheduler,muster'
bench: build
	go run ./tests/cmd/bench $(BENCH_FLAGS)

# The cores alone, on one CPU. CORE_BENCH='Allocator/nodes=50000' runs the tenfold cluster.
CORE_BENCH ?= Allocator/nodes=5000$$|Backlog|Eviction
bench-cores:
	go test ./internal/sim -run '^$$' -bench '$(CORE_BENCH)' -benchtime 20x -cpu 1 -timeout 30m

# A simulated week on 1,000 GPUs: with holds, without them, and strictly in order.
bench-week:
	go test ./internal/sim -run '^$$' -bench Week -benchtime 1x -timeout 30m

# A year of real faults of nodes under long gangs. docs/nodes.md says where the trace is published.
bench-faults:
	$(if $(TRACE),,$(error name the trace: make bench-faults TRACE=fault_trace.json))
	GOGC=400 go test ./internal/sim -run '^$$' -bench Faults -benchtime 1x -timeout 30m -fault-trace "$$(realpath -- "$$TRACE" || echo "$$TRACE")"

# From the decision to replace a member until its gang is whole, on a real API server.
REPLACEMENTS ?= 3
bench-replacement: build
	go test ./tests/chaos -run '^$$' -bench Replacement -benchtime $(REPLACEMENTS)x -timeout 0

# All the cores under simulated faults. `make test` plays the first 300 seeds.
STORM_SEEDS ?= 100000
storm:
	GOGC=1000 go test ./internal/storm -seeds $(STORM_SEEDS) -timeout 0

# Each fuzz test in turn. `make test` plays only their seeds. Unbounded, shrinking one long input takes the whole time.
FUZZ_TIME ?= 30s
fuzz:
	git grep -o '^func Fuzz[A-Za-z]*' | while IFS=': ' read -r file _ name; do \
		go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 100x || exit; done

lint: $(GOLANGCI_LINT)
	go vet $(PACKAGES)
	$(GOLANGCI_LINT) run $(PACKAGES)

include deploy/ship.mk compose/compose.mk

CRD_TYPES := \
	volcano.sh/apis/pkg/apis/scheduling/v1beta1 \
	volcano.sh/apis/pkg/apis/batch/v1alpha1 \
	volcano.sh/apis/pkg/apis/bus/v1alpha1 \
	volcano.sh/apis/pkg/apis/topology/v1alpha1 \
	github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1
TRAINING_CRD_TYPES := github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1

# Without generateEmbeddedObjectMeta, the API server drops the labels of pod templates.
GENERATE_CRDS = cd tests && $(CONTROLLER_GEN) crd:generateEmbeddedObjectMeta=true,maxDescLen=0 output:crd:dir=../deploy/crds

# training-operator goes first, because its MPIJob has the same name as mpi-operator's, which must win.
crds: $(CONTROLLER_GEN)
	$(GENERATE_CRDS) paths=$(TRAINING_CRD_TYPES)
	$(GENERATE_CRDS) $(addprefix paths=,$(CRD_TYPES))
	cd deploy/crds && rm batch.volcano.sh_cronjobs.yaml kubeflow.org_jaxjobs.yaml kubeflow.org_xgboostjobs.yaml

$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
