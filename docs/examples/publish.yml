# Save as .github/workflows/release.yml. It publishes each skill whose version is
# new, signed as this workflow. The signature goes into Sigstore's public log,
# with the repository's name.
name: Publish skills

on:
  push:
    branches: [main]

permissions:
  contents: read
  packages: write
  id-token: write # for --keyless

concurrency: publish-skills

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      # Set these two variables to your copy of skillpm and a commit that you have reviewed.
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.SKILLPM_REPOSITORY }}
          ref: ${{ vars.SKILLPM_COMMIT }}
          path: skillpm
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: skillpm/go.mod
          cache-dependency-path: skillpm/go.sum
      - run: go install ./cmd/skillpm
        working-directory: skillpm

      - uses: actions/checkout@v5
        with:
          path: project
          persist-credentials: false
      - run: echo "$TOKEN" | skillpm login ghcr.io -u "$GITHUB_ACTOR" --password-stdin
        env:
          TOKEN: ${{ github.token }}
      - run: skillpm publish skills --to ghcr.io/acme/skills --keyless --judge api
        working-directory: project
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
