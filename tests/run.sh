#!/bin/sh
# Installs the real tools that the tests drive, then runs them all. Arguments go to `cargo test`.
set -eu
cd "$(dirname "$0")/.."
tests/tools.sh
exec cargo test --locked --no-fail-fast "$@"
