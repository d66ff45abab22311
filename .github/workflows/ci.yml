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
  suite:
    name: Every check on Linux
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
      - name: Prepare for the tests in Chromium
        # The scripts install packages only as root, and Ubuntu withholds what Chromium's sandbox needs.
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends fonts-inter fonts-noto-color-emoji
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  machines:
    name: make ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        target: [test-kubernetes, test-engines]
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
      - uses: mamba-org/setup-micromamba@v2
        if: matrix.target == 'test-kubernetes'
        with:
          init-shell: none
      - name: Make room for several copies of the agents' images
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      # As root, git would refuse a checkout that belongs to another user.
      - run: sudo env "PATH=$PATH" GOFLAGS=-buildvcs=false make ${{ matrix.target }}

  unit:
    name: Unit tests on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      CGO_ENABLED: "0"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
      - run: go test ./...
