#!/usr/bin/env bash
# Type-checks hookd for macOS and for musl. Nothing is linked or run, and the grammars' C code is left out.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/cross/targets.sh
. tests/cross/targets.sh

for target in aarch64-apple-darwin x86_64-unknown-linux-musl; do
  use_target $target check
  export "CC_${target//-/_}=$PWD/tests/cross/no-cc.sh" "AR_${target//-/_}=$PWD/tests/cross/no-cc.sh"
  cargo clippy --locked --target $target -- -D warnings
done
