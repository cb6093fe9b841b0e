#!/bin/sh
# The tests that need no linter and no agent client: the library's, the order of the layers, and the manual.
set -eu
cd "$(dirname "$0")/.."
cargo test --locked --lib
exec cargo test --locked --test cli -- structure:: reference:: manual:: log::
