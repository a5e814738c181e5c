# The skills wanted here. Edit this file, then run `skillpm install`.
registry: ghcr.io/acme/skills
agents: [claude-code, codex]
map: true
skills:
  format-on-save:
    source: format-on-save@~2.0
    allow: [hooks]
  house-style: ./skills/house-style
  pdf: {source: "acme/documents#main", path: skills/pdf}
  회의록: git@git.example.com:ai/minutes.git#^1.4
