#!/bin/sh
# Builds the release binary, static on Linux, and leaves it at target/dist/hookd. Arguments go to rustc.
# With `--wheel` first, maturin builds it, and also leaves a wheel in target/packages.
#
# The flags are given to the last link alone. In .cargo/config.toml they would break plain `cargo build`, since a
# proc-macro cannot be static. musl is used where its target is installed; elsewhere glibc is linked in.
set -eu
cd "$(dirname "$0")/.."

builder='cargo rustc --bin hookd'
if [ "${1:-}" = --wheel ]; then
  builder='maturin build --out target/packages'
  shift
fi

target=$(rustc -vV | sed -n 's/^host: //p')
case $target in
*-linux-*)
  musl=${target%-*}-musl
  if [ -d "$(rustc --print target-libdir --target "$musl")" ] && command -v musl-gcc >/dev/null; then
    target=$musl
  fi
  # A fixed address spares each start the relocation of every table in the binary.
  set -- "$@" -C target-feature=+crt-static -C relocation-model=static
  # Rust starts a program in another folder without a fork only if this function is there, and a static link
  # leaves it out unless it is asked for.
  set -- "$@" -C link-arg=-Wl,--undefined=posix_spawn_file_actions_addchdir_np
  ;;
*-windows-msvc) set -- "$@" -C target-feature=+crt-static ;;
esac

# layout.py saves a third of each start. It reads the map of lld, with which Rust links for this target alone.
# rustc guesses a linker's kind from its name: one called `link` or `ld` would not get the arguments of `cc`.
if [ "$target" = x86_64-unknown-linux-gnu ] && [ -z "${HOOKD_NO_LAYOUT:-}" ]; then
  if command -v valgrind >/dev/null && command -v python3 >/dev/null; then
    set -- "$@" -C linker="$PWD/install/layout.py"
  else
    echo "install/build.sh: without valgrind and python3, each start of this hookd takes half as long again." >&2
  fi
fi
$builder --locked --release --target "$target" -- "$@"

case $target in *-windows-*) name=hookd.exe ;; *) name=hookd ;; esac
mkdir -p target/dist
# Renamed into place, so that a hookd that is running is not disturbed.
cp "${CARGO_TARGET_DIR:-target}/$target/release/$name" "target/dist/$name.new"
mv -f "target/dist/$name.new" "target/dist/$name"
echo "target/dist/$name"
