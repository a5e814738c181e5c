# The tag leaves out urfave/cli's man-page writer, which every command would pay to load.
TAGS := urfave_cli_no_docs

.PHONY: build demo test bench faults fuzz e2e lint docs clean

build:
	go build -tags $(TAGS) -o bin/ ./cmd/...

demo:
	@TAGS=$(TAGS) sh scripts/demo.sh

test:
	go test ./...

# Sizes to generate and folders of real skills; see docs/performance.md. The
# peers from npm go into bin/peers, and gh and oras are used if they are on PATH.
SETS ?= 200,2000
bench:
	npm install --silent --ignore-scripts --prefix bin/peers skills@1.7.4 @sentry/dotagents@1.19.0 openskills@1.5.0
	PATH="$(CURDIR)/bin/peers/node_modules/.bin:$$PATH" go run ./bench -sets '$(SETS)'

# The long form of each fault test, with 1,000 kills.
faults:
	go test -count 1 -timeout 60m ./pkgmgr ./pkgmgr/source/git -long

# Each Fuzz function whose name matches FUZZ, in turn.
FUZZ ?= .
FUZZTIME ?= 10m
fuzz:
	@git grep --untracked -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		echo "$$name" | grep -Eq '$(FUZZ)' || continue; \
		echo "== $$name"; \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 200x || exit; \
	done

# Needs the outside programs that .ci/run installs.
e2e:
	go test -tags e2e -count 1 -timeout 30m ./e2e

lint:
	golangci-lint run

docs:
	go test ./internal/cli -run TestCommandReferenceIsCurrent -update

clean:
	rm -rf bin dist
