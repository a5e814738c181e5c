version: "2"

run:
  build-tags: [e2e]

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - makezero
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go|(^|/)bench/, linters: [forbidigo]}
      - {path: internal/ospath/, linters: [forbidigo], text: EvalSymlinks}
      - {path: _test\.go, linters: [errcheck], text: 'Write(String)?` is not checked'} # by a test's own server
      - {path: registry/server/internal/markdown/, linters: [depguard], text: internal/term} # it escapes, and does not print
  settings:
    errcheck:
      exclude-functions: [(hash.Hash).Write, (github.com/opencontainers/go-digest.Verifier).Write]
    gocritic:
      disabled-checks: [argOrder] # it objects to strings.Contains("set", member)
    modernize:
      disable: [stringsbuilder]
    forbidigo:
      forbid:
        - {pattern: ^(fmt\.Print.*|print|println)$, msg: print through internal/term}
        - {pattern: ^filepath\.EvalSymlinks$, msg: "use ospath.Real, which follows junctions"}
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
        - name: error-naming
        - name: error-return
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
    depguard:
      rules:
        # Imports point down: cmd, internal/cli, pkgmgr, registry/server, registry, signing, eval, lockfile, skill.
        below-pkgmgr:
          files: ["${base-path}/registry/**", "${base-path}/signing/**", "${base-path}/eval/**", "${base-path}/lockfile/**", "${base-path}/skill/**", "!$test"]
          deny:
            - {pkg: github.com/skillpm/skillpm/pkgmgr, desc: imports point down}
        below-registry:
          files: ["${base-path}/signing/**", "${base-path}/eval/**", "${base-path}/lockfile/**", "${base-path}/skill/**", "!$test"]
          deny:
            - {pkg: github.com/skillpm/skillpm/registry, desc: imports point down}
        below-signing:
          files: ["${base-path}/eval/**", "${base-path}/lockfile/**", "${base-path}/skill/**", "!$test"]
          deny:
            - {pkg: github.com/skillpm/skillpm/signing, desc: imports point down}
        below-eval:
          files: ["${base-path}/lockfile/**", "${base-path}/skill/**", "!$test"]
          deny:
            - {pkg: github.com/skillpm/skillpm/eval, desc: imports point down}
        below-lockfile:
          files: ["${base-path}/skill/**", "!$test"]
          deny:
            - {pkg: github.com/skillpm/skillpm/lockfile, desc: imports point down}
        below-server:
          files: ["${base-path}/registry/*.go", "${base-path}/pkgmgr/**", "${base-path}/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/skillpm/skillpm/registry/server, desc: the server is a separate program}
        plumbing:
          files: ["${base-path}/internal/**", "!${base-path}/internal/cli/**", "!${base-path}/internal/testenv/**", "!$test"]
          deny:
            - {pkg: github.com/skillpm/skillpm/pkgmgr, desc: imports point down}
            - {pkg: github.com/skillpm/skillpm/registry, desc: imports point down}
            - {pkg: github.com/skillpm/skillpm/signing, desc: imports point down}
            - {pkg: github.com/skillpm/skillpm/eval, desc: imports point down}
            - {pkg: github.com/skillpm/skillpm/lockfile, desc: imports point down}
            - {pkg: github.com/skillpm/skillpm/skill, desc: imports point down}
        commands:
          files: ["$all", "!$test", "!**/cmd/**", "!**/internal/cli/**", "!**/internal/cmdline/**", "!**/registry/server/command/**"]
          deny:
            - {pkg: github.com/skillpm/skillpm/internal/cli, desc: only commands print}
            - {pkg: github.com/skillpm/skillpm/internal/cmdline, desc: only commands print}
            - {pkg: github.com/skillpm/skillpm/internal/term, desc: only commands print}
            - {pkg: github.com/urfave/cli, desc: only commands print}
        tests:
          files: ["$all", "!$test", "!**/internal/testenv/**", "!**/e2e/**", "!**/bench/**"]
          deny:
            - {pkg: github.com/skillpm/skillpm/internal/testenv, desc: it is for tests}
        # Each heavy dependency has one importer.
        oras:
          files: ["$all", "!$test", "!**/registry/**"]
          deny:
            - {pkg: oras.land, desc: use package registry}
        sigstore:
          files: ["$all", "!$test", "!**/signing/**"]
          deny:
            - {pkg: github.com/sigstore, desc: use package signing}
        distribution:
          files: ["$all", "!$test", "!**/registry/server/**", "!**/internal/testenv/**"]
          deny:
            - {pkg: github.com/distribution/distribution, desc: only the server links it}
            - {pkg: github.com/blevesearch, desc: only the server links it}
            - {pkg: github.com/yuin/goldmark, desc: only the server links it}
            - {pkg: github.com/microcosm-cc, desc: only the server links it}
        gitleaks:
          files: ["$all", "!$test", "!**/skill/secrets/**"]
          deny:
            - {pkg: github.com/zricethezav/gitleaks, desc: use package secrets}
            - {pkg: github.com/spf13/viper, desc: use package secrets}
        terminal:
          files: ["$all", "!$test", "!**/internal/term/**"]
          deny:
            - {pkg: charm.land, desc: use package term}
            - {pkg: github.com/charmbracelet, desc: use package term}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
