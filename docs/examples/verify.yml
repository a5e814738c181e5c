# Save as .github/workflows/skills.yml. It fails if the lock is out of date, or
# a skill is altered, yanked or against the project's skills.policy.yaml. A pull
# request can edit that file and this one, so guard both with CODEOWNERS.
name: Verify skills

on:
  pull_request:
  schedule:
    - cron: "0 6 * * 1" # a version can be yanked at any time

permissions:
  contents: read
  packages: read

jobs:
  verify:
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
      - run: |
          skillpm install --locked
          skillpm verify
        working-directory: project
