name: release

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    permissions:
      contents: read
    cache-mode: none
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build a static binary, with its man pages and completions
        env:
          TARGET: ${{ matrix.target }}
        run: |
          source scripts/setup
          apt_install musl-tools
          need_rust
          rustup target add "$TARGET"
          CC=musl-gcc cargo build --release --locked --target "$TARGET"

          name=driftlog-$GITHUB_REF_NAME-$TARGET
          install -D "target/$TARGET/release/driftlog" "$name/driftlog"
          if [ "$("$name/driftlog" --version)" != "driftlog ${GITHUB_REF_NAME#v}" ]; then
            echo "::error::The tag differs from the version in Cargo.toml."
            exit 1
          fi
          cp README.md LICENSE "$name"
          "$name/driftlog" man --out "$name/man"
          for shell in bash fish zsh; do "$name/driftlog" completions "$shell" >"$name/driftlog.$shell"; done
          tar --create --gzip --file "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@cf430e030ddbb5b0abf93d22962f4752f3646cd9 # v7.0.2
        with:
          name: ${{ matrix.target }}
          path: driftlog-*.tar.gz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # to make the release
    cache-mode: none
    steps:
      - uses: actions/download-artifact@9000827ccba6bdab643e8b6fd33ac0654aef8333 # v8.0.2
        with:
          merge-multiple: true
      - name: Publish the archives and their checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum driftlog-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes driftlog-*.tar.gz SHA256SUMS
