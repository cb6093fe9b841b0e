# The tests, on each system that hookd is released for. A release calls this too.
name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, command: .ci/run }
          # The pinned linters and clients are installed for Linux, so these run what needs none.
          - { runner: macos-15, command: tests/quick.sh }
          - { runner: windows-2025, command: cargo test --locked --lib --test cli }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - run: rustup update stable --no-self-update && rustup default stable
      - run: ${{ matrix.command }}
