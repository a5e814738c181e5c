allow:
  - source: ghcr.io/acme/skills/**
    signers:
      - issuer: https://token.actions.githubusercontent.com
        identity: https://github.com/acme/skills/.github/workflows/release.yml@*
    evals: passed
  - source: local
deny:
  capabilities: [hooks, plugin]
