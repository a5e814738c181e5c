# The tag leaves out urfave/cli's man-page writer, which every command would pay to load.
TAGS := urfave_cli_no_docs

.PHONY: build test e2e lint docs clean

build:
	go build -tags $(TAGS) -o bin/ ./cmd/...

test:
	go test ./...

# Needs the outside programs that .ci/run installs.
e2e:
	go test -tags e2e -count 1 -timeout 30m ./e2e

lint:
	golangci-lint run

docs:
	go test ./internal/cli -run TestCommandReferenceIsCurrent -update

clean:
	rm -rf bin dist
