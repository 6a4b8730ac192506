name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  all:
    name: Lint and test
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: rust:bookworm
      # Cases attach to processes and turn off address randomisation, and something must reap orphans.
      # Slurm gets a network namespace of its own.
      options: --init --cap-add SYS_PTRACE --cap-add SYS_ADMIN --cap-add NET_ADMIN --security-opt seccomp=unconfined
    env:
      GDBCASES_TOOLS: /opt/gdbcases-tools
    steps:
      - uses: actions/checkout@v5
      - name: Trust the checkout, which the runner's user owns
        run: git config --global --add safe.directory '*'
      - uses: actions/cache@v5
        with:
          path: ${{ env.GDBCASES_TOOLS }}
          key: tools-${{ hashFiles('.ci/install', '.github/workflows/ci.yml') }}
      - run: .ci/run install
      - run: .ci/run lint
      - run: .ci/run test
      - run: .ci/run witnesses
      - run: .ci/run matrix
      - run: .ci/run upstream
      - run: .ci/run slurm
      - run: .ci/run package
      - uses: actions/upload-artifact@v6
        if: failure()
        with:
          name: reports
          path: |
            rocgdb-tests-out
            target/tmp/cases
            target/tmp/users-crates

  oldest-rust:
    name: Rust 1.89
    runs-on: ubuntu-latest
    timeout-minutes: 20
    container: rust:1.89-bookworm
    steps:
      - uses: actions/checkout@v5
      - run: cargo check --locked --workspace --all-targets
