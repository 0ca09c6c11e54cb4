# Pushing a tag such as v0.1.0 builds and tries everything, and leaves a draft release for a person to publish.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  check:
    name: Tests, licences and advisories
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN"
      - name: The tag names this version
        run: test "v$(cargo pkgid wardsmith | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - name: Install micromamba, with which the tests fetch their peers
        run: |
          conda create --yes --prefix "$RUNNER_TEMP/micromamba" --override-channels --channel conda-forge micromamba
          sudo ln -s "$RUNNER_TEMP/micromamba/bin/micromamba" /usr/local/bin/
      - run: .ci/run
      - run: peers/install/run packaged
      - run: peers/release/run advisories
      - run: cargo clippy --package wardsmith --no-default-features -- -D warnings

  build:
    name: Binary, wheel and npm package for ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      matrix:
        include:
          - { platform: linux-x86_64, runner: ubuntu-22.04 }
          - { platform: linux-aarch64, runner: ubuntu-22.04-arm }
          - { platform: macos-aarch64, runner: macos-15 }
          - { platform: windows-x86_64, runner: windows-2025 }
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install --locked --profile dist --path crates/wardsmith --root built --target-dir target
      - run: peers/install/main-job.sh built/bin/wardsmith
      - name: Make the archive
        run: |
          mkdir dist
          cp LICENSE README.md built/bin
          tar --create --gzip --file "dist/wardsmith-$GITHUB_REF_NAME-$PLATFORM.tar.gz" --directory built/bin .
      - run: pipx run 'maturin>=1.9,<2' build --profile dist --locked --manifest-path bindings/python/Cargo.toml --out dist
      - name: Pack this platform's part of the npm package
        working-directory: bindings/node
        run: |
          npm install --ignore-scripts
          npm run build -- --profile dist --package wardsmith-node --package wardsmith
          node bin/wardsmith.js --version
          mv "$(npm pack --silent)" "../../dist/npm-$PLATFORM.tgz"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.platform }}
          path: dist
          if-no-files-found: error

  image:
    name: The image builds and runs
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - run: docker build --tag wardsmith .
      - run: docker run --rm --network none wardsmith demo finance

  draft:
    name: Draft the release
    needs: [check, build, image]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # to make the release
      id-token: write # to sign the provenance
      attestations: write # to store it
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
          merge-multiple: true
      - name: Join the npm package's parts
        working-directory: dist
        run: |
          for part in npm-*.tgz; do tar --extract --file "$part" && rm "$part"; done
          npm pack --ignore-scripts ./package
          rm -r package
      - run: sha256sum -- * | tee ../SHA256SUMS
        working-directory: dist
      - uses: actions/attest@59d89421af93a897026c735860bf21b6eb4f7b26 # v4.1.0
        with:
          subject-path: dist/*
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
