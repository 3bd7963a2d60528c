# The image, the release, and the tests of the chart. docs/install.md is the manual.

VERSION ?= $(shell sed -n 's/^version: //p' deploy/chart/Chart.yaml)
IMAGE ?= muster:$(VERSION)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

# Helm and the parts of a node, as tests/tools/go.mod pins them.
PINNED := $(TOOLS)/pinned-$(firstword $(shell cksum < tests/tools/go.mod))
HELM ?= $(PINNED)/helm
NODE_TOOLS := $(addprefix $(PINNED)/,kubelet kube-proxy kube-controller-manager)

.PHONY: image dist test-chart test-node

# Images hold Linux binaries, whatever this machine is. Those that it cannot run stay out of the way of `make build`.
IMAGE_ARCH := $(or $(GOARCH),$(shell go env GOARCH))
LINUX_BIN := $(if $(filter linux-$(IMAGE_ARCH),$(shell go env GOHOSTOS)-$(shell go env GOHOSTARCH)),bin,bin/linux-$(IMAGE_ARCH))
# $(call build-image,TAG,DOCKERFILE,BINARIES) sends Docker those files alone.
build-image = tar -c $(2) -C $(LINUX_BIN) $(3) | docker build --quiet --platform linux/$(IMAGE_ARCH) --tag $(1) --file $(2) -

image:
	GOOS=linux $(GO_BUILD) $(LEAN) -o $(LINUX_BIN)/ ./cmd/muster
	$(call build-image,$(IMAGE),deploy/Dockerfile,muster)

dist: $(HELM)
	rm -rf dist
	$(MAKE) $(PLATFORMS:%=dist/muster-$(VERSION)-%.tar.gz)
	$(HELM) package deploy/chart --version $(VERSION) --app-version $(VERSION) --destination dist
	cd dist && shasum --algorithm 256 *gz > checksums.txt

dist/muster-$(VERSION)-%.tar.gz: FOLDER = $(@:.tar.gz=)
dist/muster-$(VERSION)-%.tar.gz:
	GOWORK=off GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		go build $(LEAN) -trimpath -ldflags '-s -w -X main.release=$(VERSION)' -o $(FOLDER)/muster ./cmd/muster
	ln -s muster $(FOLDER)/kubectl-muster && ln -s muster $(FOLDER)/kubectl_complete-muster
	cp -R LICENSE README.md CHANGELOG.md docs deploy/Dockerfile $(FOLDER)
	mkdir $(FOLDER)/examples && cp -R deploy/examples/*.yaml deploy/examples/workloads $(FOLDER)/examples
	tar -czf $@ -C dist $(notdir $(FOLDER))
	rm -r $(FOLDER)

# The chart, against an API server with no node.
test-chart: build $(HELM)
	HELM=$(HELM) go test -count=1 $(TEST_FLAGS) ./tests/chart

# The chart on a real kubelet, under running jobs. It needs root.
test-node: IMAGE := muster:node-test
test-node: build image $(HELM) $(NODE_TOOLS)
	PATH=$(CURDIR)/bin:$(dir $(HELM)):$(PINNED):$$PATH tests/node/run

$(PINNED)/helm:
	cd tests/tools && GOWORK=off go build -o $@ helm.sh/helm/v4/cmd/helm

$(NODE_TOOLS):
	cd tests/tools && GOWORK=off $(GO_BUILD) -o $@ k8s.io/kubernetes/cmd/$(@F)
