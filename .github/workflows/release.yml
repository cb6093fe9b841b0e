# Builds, packs and tries a release. A tag `vX.Y.Z` also publishes it; a run by hand stops before that.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: windows-x64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable --no-self-update && rustup default stable
      # For install/layout.py.
      - if: matrix.platform == 'linux-x64'
        run: sudo apt-get update && sudo apt-get install -y valgrind
      - run: pipx install maturin==1.16.0 && install/build.sh --wheel
      # The program is static, so its wheel serves musl too.
      - if: runner.os == 'Linux'
        run: pipx run wheel tags --remove --platform-tag "+musllinux_1_1_$(uname -m)" target/packages/*.whl
      # Windows on Arm runs the x64 program.
      - if: runner.os == 'Windows'
        run: pipx run wheel tags --remove --platform-tag +win_arm64 target/packages/*.whl
      - run: cargo install --locked cargo-dist@0.34.0
      - working-directory: install
        run: dist build --artifacts local --target "$(rustc --print host-tuple)"
      - run: mkdir built && cp target/dist/hookd* target/packages/*.whl install/target/distrib/hookd-*.* built
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: built
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: The tag names the crate's version
        if: github.ref_type == 'tag'
        run: for file in Cargo.toml install/dist-workspace.toml; do grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" "$file"; done
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Pack
        run: |
          mkdir release
          mv built/*/hookd[-_]* release
          programs=()
          for program in built/*/hookd*; do programs+=("$(basename "$(dirname "$program")")=$program"); done
          install/pack.py --out release --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "${programs[@]}"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release

  # Each way of installing has to end in a proven hook, on each platform.
  try:
    needs: pack
    strategy:
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: windows-x64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: release
      - if: runner.os != 'Windows'
        run: sh release/install.sh --from release --to by-script
      - if: runner.os == 'Windows'
        shell: powershell
        run: ./release/install.ps1 -From release -To by-script
      - name: Install the packages, and prove each hookd
        run: |
          python -m venv by-pip
          if [ "$RUNNER_OS" = Windows ]; then scripts=by-pip/Scripts; else scripts=by-pip/bin; fi
          "$scripts/pip" install --no-index --find-links release hookd-cli
          npm install --offline --prefix by-npm ./release/hookd-cli-[0-9]*.tgz ./release/hookd-cli-"$PLATFORM"-*.tgz
          for folder in by-script "$scripts" by-npm/node_modules/.bin; do
            hookd=$PWD/$folder/hookd
            (cd "$(mktemp -d)" && git init -q && echo '{}' >a.json && "$hookd" init)
          done

  github:
    if: github.ref_type == 'tag'
    needs: [test, try]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: release
      - run: gh release create "$GITHUB_REF_NAME" release/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  # Off until the packages' names are the project's, and both registries trust this workflow. It holds no token.
  registries:
    if: vars.PUBLISH_PACKAGES == 'true'
    needs: github
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: release
      - run: mkdir dist && cp release/*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Publish the programs, then the package that needs them
        run: for package in ./release/hookd-cli-[a-z]*.tgz ./release/hookd-cli-[0-9]*.tgz; do npm publish "$package"; done
