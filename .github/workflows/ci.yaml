name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Ubuntu hands cores to a crash reporter, and the tests expect plain files.
      - run: sudo sysctl kernel.core_pattern=core
      # As root, since the tests mount disks and make namespaces.
      - run: sudo env "PATH=$PATH" .ci/run
