# shellcheck shell=bash
# Sourced by tests/wine.sh and tests/cross.sh: the standard library for another system.
#
# A target that rustup has installed is used as it is. For any other, std is compiled once from source into a cache,
# which takes micromamba or rustup's `rust-src`. Do not set RUSTFLAGS: it would replace the flags that lead there.

cache=${HOOKD_CROSS:-${XDG_CACHE_HOME:-$HOME/.cache}/hookd-cross}
rust=$(rustc -V | cut -d' ' -f2)

die() {
  echo "$0: $*" >&2
  exit 1
}

[[ $cache = /* && $cache != *[[:space:]]* ]] || die "set HOOKD_CROSS to an absolute path without spaces"
mkdir -p "$cache"/{bin,done,home}

# once STAMP COMMAND...: the stamp is written only after the command succeeded.
once() {
  [ -e "$cache/done/$1" ] && return
  echo "preparing $1" >&2
  "${@:2}"
  touch "$cache/done/$1"
}

# for_target TARGET SETTING VALUE
for_target() {
  local name=${1^^}
  export "CARGO_TARGET_${name//-/_}_$2=$3"
}

fetch_std_source() {
  command -v micromamba >/dev/null || die "run \`rustup target add $1\`, then run this again"
  rm -rf "$cache/rust-src-$rust"
  MAMBA_ROOT_PREFIX=$cache/mamba micromamba create -qy -p "$cache/rust-src-$rust" -c conda-forge --no-deps "rust-src=$rust"
}

# Only std needs RUSTC_BOOTSTRAP. hookd itself is built as stable Rust.
compile_std() {
  local target=$1 verb=$2 installed=$cache/sysroot-$rust/lib/rustlib/$1/lib source work object
  source=$(rustc --print sysroot)/lib/rustlib/src/rust/library
  if [ ! -d "$source" ]; then
    once "rust-src-$rust" fetch_std_source "$target"
    source=$cache/rust-src-$rust/lib/rustlib/src/rust/library
  fi
  work=$cache/tmp-$target
  rm -rf "$installed"
  mkdir -p "$installed"
  (cd / && RUSTC_BOOTSTRAP=1 CARGO_PROFILE_RELEASE_DEBUG=0 \
    RUSTFLAGS="-Zforce-unstable-if-unmarked -Cembed-bitcode=yes --cap-lints=warn" \
    cargo "$verb" -q --locked --release --features backtrace --target "$target" \
    --manifest-path "$source/sysroot/Cargo.toml" --target-dir "$work")
  find "$work/$target/release/deps" \( -name '*.rlib' -o -name '*.rmeta' \) -exec cp -t "$installed" {} +
  if [[ $target = *-windows-gnu ]]; then
    for object in rsbegin rsend; do
      RUSTC_BOOTSTRAP=1 rustc --target "$target" --emit=obj -O --cap-lints=allow \
        -o "$installed/$object.o" "$source/rtstartup/$object.rs"
    done
  fi
  rm -rf "$work"
}

# use_target TARGET build|check: readies cargo for a target, and leaves what rustc needs for it in `target_flags`.
use_target() {
  target_flags=()
  compgen -G "$(rustc --print target-libdir --target "$1")/libstd-*.rlib" >/dev/null && return
  once "std-$1-$rust" compile_std "$1" "$2"
  target_flags=("--sysroot=$cache/sysroot-$rust")
  for_target "$1" RUSTFLAGS "${target_flags[*]}"
}
