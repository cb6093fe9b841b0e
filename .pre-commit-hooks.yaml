- id: hookd
  name: hookd
  description: Runs hookd's after-edit hooks on the staged files. pre-commit builds hookd from source.
  entry: hookd check --allow-empty --
  language: rust
  types: [text]
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
  require_serial: true

- id: hookd-system
  name: hookd
  description: The same, with the hookd on PATH.
  entry: hookd check --allow-empty --
  language: system
  types: [text]
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
  require_serial: true
