# The whole system in Docker. docs/install.md is the manual.

.PHONY: up down test-compose

COMPOSE ?= $(if $(shell command -v docker-compose),docker-compose,docker compose)
export COMPOSE_PROJECT_NAME ?= muster
export COMPOSE_FILE := compose/compose.yaml:compose/$(if $(CLUSTER),own-cluster,compose.override).yaml
export MUSTER_CLUSTER = $(realpath $(CLUSTER))
export MUSTER_UID := $(shell id -u)
export MUSTER_UI_PORT ?= 8080
SANDBOX_KUBECONFIG ?= compose/kubeconfig

# With CLUSTER=KUBECONFIG, for that cluster; otherwise with a new sandbox.
up: IMAGE := muster:compose
up: image
ifdef CLUSTER
	$(if $(MUSTER_CLUSTER),,$(error CLUSTER is "$(CLUSTER)", which is no file))
	$(COMPOSE) up --detach --remove-orphans
else
	GOOS=linux $(GO_BUILD) -o $(LINUX_BIN)/ ./tests/cmd/muster-sandbox
	$(call build-image,muster-sandbox:compose,compose/sandbox.Dockerfile,muster muster-sandbox)
	$(COMPOSE) up --detach --remove-orphans --force-recreate
	docker cp $$($(COMPOSE) ps --quiet sandbox):/sandbox/kubeconfig $(SANDBOX_KUBECONFIG)
	@echo "Try: kubectl --kubeconfig $(SANDBOX_KUBECONFIG) apply -f deploy/examples/"
endif
	@echo "The page is at http://localhost:$(MUSTER_UI_PORT). \`make down\` removes it all."

down:
	$(COMPOSE) down --volumes --remove-orphans
	rm -f $(SANDBOX_KUBECONFIG)

# The core and mpi scenarios, through the compose stack.
test-compose:
	+COMPOSE='$(COMPOSE)' tests/compose/run
