name: Fuzz

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  campaign:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Test random passes on programs that no earlier run has seen
        run: >
          cargo run --release --locked -- fuzz --random-passes --seconds 1800
          --seed "${GITHUB_RUN_NUMBER}000000000" --out findings
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: findings
          path: findings

  targets:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: fuzz/corpus
          key: corpus-${{ github.run_id }}
          restore-keys: corpus-
      - run: cargo install --locked cargo-fuzz
      - name: Run each target for five minutes
        run: |
          status=0
          for target in $(cargo fuzz list); do
            cargo fuzz run -s none "$target" -- -max_total_time=300 || status=1
          done
          exit "$status"
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: artifacts
          path: fuzz/artifacts
