name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  all:
    runs-on: ubuntu-latest
    # .ci/run takes MLIR 22 from Debian's packages. The image brings Rust and a C compiler.
    container: rust:1-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Install the linters and Python
        run: |
          rustup component add clippy rustfmt
          apt-get update -q
          apt-get install -qy python3-venv
      - name: Install micromamba, with which .ci/run gets a free-threaded Python
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Check the workspace with the oldest Rust that it supports
        run: |
          oldest=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$oldest" --profile minimal
          cargo "+$oldest" check --locked --workspace --all-features
      - name: Check each feature alone
        run: |
          for feature in $(cargo metadata --no-deps --format-version 1 |
              jq -r '.packages[] | select(.name == "loopwright") | .features | keys[]'); do
            cargo check --locked --no-default-features --features "$feature"
          done
      - name: Install the command from the package
        run: |
          cargo package --locked --no-verify
          tar -xzf target/package/loopwright-*.crate -C "$RUNNER_TEMP"
          cargo install --locked --debug --path "$RUNNER_TEMP"/loopwright-*
          loopwright opt examples/sum.mlir --scf-for-loop-unroll=factor=2 --check
