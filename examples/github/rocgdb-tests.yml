# gdb.rocm on four GPU runners. Copy it to .github/workflows/, and name your runners and ROCm tree.
# It expects rocgdb-tests and DejaGnu on the runners.
name: ROCgdb tests

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    runs-on: [self-hosted, linux]
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      # Its own limit comes first, so that a run which is too slow still leaves whole reports.
      - run: >-
          rocgdb-tests --target rocm --rocm-path /opt/rocm --gpu-tests --toolchain llvm --run-timeout 1620
          --shard ${{ matrix.shard }}/${{ strategy.job-total }} --out "$RUNNER_TEMP/shard"
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      # It exits as the whole run would have, and refuses a shard that is missing.
      - run: rocgdb-tests merge "$RUNNER_TEMP"/shards/shard-* --out "$RUNNER_TEMP/results"
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: results
          path: ${{ runner.temp }}/results
          overwrite: true
