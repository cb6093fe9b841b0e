#!/bin/sh
# Installs the hookd program: one file, into one folder. It edits no profile and reports to nobody.
#
#   install.sh [--from RELEASE] [--to FOLDER]
#
# RELEASE is the address or the folder of a release's files. Without one, hookd is built from the clone that holds
# this script. FOLDER is ~/.local/bin unless given.
set -eu

from='' # A release's own copy of this script has its address here.
to=${HOME:+$HOME/.local/bin}

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

fetch() {
  case $from in
  *://*) curl --fail --silent --show-error --location --proto-redir =https --output "$work/$1" "$from/$1" ;;
  *) cp -- "$from/$1" "$work/$1" ;;
  esac || die "could not get $1 from $from"
}

download() {
  case $(uname -sm) in
  'Linux x86_64') build=hookd-x86_64-unknown-linux-gnu ;;
  'Linux aarch64') build=hookd-aarch64-unknown-linux-gnu ;;
  'Darwin x86_64') build=hookd-x86_64-apple-darwin ;;
  'Darwin arm64') build=hookd-aarch64-apple-darwin ;;
  *) die "no release has a build for $(uname -sm): use install.ps1 on Windows, and a clone elsewhere" ;;
  esac
  archive=$build.tar.gz
  fetch SHA256SUMS
  fetch "$archive"
  sum=$(cd "$work" && if command -v sha256sum >/dev/null; then sha256sum "$archive"; else shasum -a 256 "$archive"; fi)
  grep -qxF "$sum" "$work/SHA256SUMS" || die "$archive does not match its checksum, so nothing was installed"
  tar -xzf "$work/$archive" -C "$work" "$build/hookd"
  program=$work/$build/hookd
}

build() {
  clone=$(dirname -- "$0")/..
  [ -f "$0" ] && [ -f "$clone/install/build.sh" ] || die 'this script is not in a clone: name a release with --from'
  command -v cargo >/dev/null || die 'building hookd needs Rust, and cargo is not on PATH'
  program=$clone/$(sh "$clone/install/build.sh")
}

# All the work is in a function, so that a script cut short on its way through a pipe does none of it.
main() {
  while [ $# -gt 0 ]; do
    case $1:${2:+given} in
    --from:given) from=${2%/} ;;
    --to:given) to=$2 ;;
    *) die 'usage: install.sh [--from RELEASE] [--to FOLDER]' ;;
    esac
    shift 2
  done
  [ -n "$to" ] || die 'there is no home folder: name a folder with --to'
  mkdir -p -- "$to"
  to=$(CDPATH='' cd -- "$to" && pwd)
  # Beside its destination, so that one rename replaces a hookd that agents are running.
  work=$(mktemp -d "$to/.hookd.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM

  if [ -n "$from" ]; then download; else build; fi
  cp -- "$program" "$work/new"
  chmod 755 "$work/new"
  version=$("$work/new" --version) || die 'the new hookd does not run on this machine, so nothing was installed'
  [ ! -d "$to/hookd" ] || die "$to/hookd is a folder: move it, or choose another place with --to"
  mv -f "$work/new" "$to/hookd"

  printf 'Installed %s as %s\n' "$version" "$to/hookd"
  found=$(command -v hookd) || found=''
  case $found in
  "$to/hookd") ;;
  '') printf 'Add %s to PATH in your shell profile.\n' "$to" ;;
  *) printf 'PATH leads to %s first: remove that, or put %s before it.\n' "$found" "$to" ;;
  esac
  echo 'Next, in your repository: hookd init'
}

main "$@"
