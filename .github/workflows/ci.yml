name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    # The daily watch keeps its binary in the cache, and the tests run other people's packages.
    cache-mode: none
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Allow the sandbox
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # A newer clippy has new lints.
      - name: Choose the oldest supported Rust
        run: |
          source scripts/setup
          rustup toolchain install "$RUST_VERSION" --profile default --no-self-update
          rustup default "$RUST_VERSION"
      - run: bash .ci/run
