# Try it with: goreleaser release --snapshot --clean
version: 2
project_name: skillpm

builds:
  - &build
    id: skillpm
    main: ./cmd/skillpm
    binary: skillpm
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    tags: [urfave_cli_no_docs]
    ldflags: ["-s -w -X github.com/skillpm/skillpm/internal/buildinfo.version={{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"
  - <<: *build
    id: skillpm-registry
    main: ./cmd/skillpm-registry
    binary: skillpm-registry

archives:
  - format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - "*.md"
      - LICENSE*
      - skills.lock.example
      - docs/*
      - {src: internal/cli/shells/*, dst: completions, strip_parent: true}

nfpms:
  - formats: [deb]
    maintainer: The skillpm authors
    description: Package manager and registry for Agent Skills
    section: devel
    recommends: [git, ca-certificates]
    contents:
      - {src: internal/cli/shells/skillpm.bash, dst: /usr/share/bash-completion/completions/skillpm}
      - {src: internal/cli/shells/skillpm.zsh, dst: /usr/share/zsh/vendor-completions/_skillpm}
      - {src: internal/cli/shells/skillpm.fish, dst: /usr/share/fish/vendor_completions.d/skillpm.fish}

# Without this, goreleaser works only in a clone from a forge.
release:
  github: {owner: skillpm, name: skillpm}

checksum:
  name_template: checksums.txt

changelog:
  disable: true # see CHANGELOG.md
