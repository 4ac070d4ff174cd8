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
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      # The environments install sooner than they would be restored.
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/roam/ccache
            ~/.cache/roam/lint
          key: compiled-${{ github.sha }}
          restore-keys: compiled-
      - run: .ci/run
