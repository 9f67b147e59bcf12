# make          builds bin/redoload
# make dist     builds a tarball and a .deb in dist/
# make tarball  builds the first alone, and needs no Debian tools
# make test     runs the tests
# docs/installing.md explains the variables.

VERSION ?= $(shell cmd/redoload/packaging/version.sh)
TAGS ?=
PROGRAM ?= bin/redoload
OUT ?= dist

pack = VERSION='$(VERSION)' TAGS='$(TAGS)' cmd/redoload/packaging/pack.sh '$(PROGRAM)' '$(OUT)'

.PHONY: bin/redoload dist tarball deb test clean

bin/redoload:
	go build -tags='$(TAGS)' -ldflags='-s -w -X main.version=$(VERSION)' -o $@ ./cmd/redoload

dist: $(PROGRAM)
	$(pack) tarball deb

tarball deb: $(PROGRAM)
	$(pack) $@

test:
	go test -tags='$(TAGS)' -timeout 25m ./...

clean:
	rm -rf bin dist
