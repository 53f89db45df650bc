# Builds and tries the binaries of every platform and Node, and packs them all into one tarball.
name: prebuilds

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    name: ${{ matrix.system.name }}, Node ${{ matrix.node }}
    runs-on: ${{ matrix.system.runner }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24, 26]
        system:
          - { name: linux-x64-glibc, runner: ubuntu-24.04 }
          - { name: linux-arm64-glibc, runner: ubuntu-24.04-arm }
          - { name: linux-x64-musl, runner: ubuntu-24.04, image: alpine }
          - { name: linux-arm64-musl, runner: ubuntu-24.04-arm, image: alpine }
          - { name: darwin-x64, runner: macos-15-intel }
          - { name: darwin-arm64, runner: macos-15 }
          - { name: win32-x64, runner: windows-2022 }
          - { name: win32-arm64, runner: windows-11-arm }
    defaults:
      run:
        shell: bash
    env:
      # With build/ gone, the test runs on the prebuilt binaries.
      BUILD: npm ci --ignore-scripts && npm run prebuilds && node --test test/system/smoke.test.js
    steps:
      - uses: actions/checkout@v7

      - name: Build and try the binaries in a container
        if: matrix.system.image
        env:
          IMAGE: node:${{ matrix.node }}-${{ matrix.system.image }}
          TOOLS: apk add g++ linux-headers make python3
        run: docker run --rm --init -v "$PWD:/src" -w /src "$IMAGE" sh -c "$TOOLS && $BUILD"

      - uses: actions/setup-node@v6
        if: ${{ !matrix.system.image }}
        with:
          node-version: ${{ matrix.node }}
      # `npm run prebuilds` fetches a compiler for glibc 2.28 with it, and checks the symbols.
      - uses: mamba-org/setup-micromamba@v3
        if: endsWith(matrix.system.name, 'glibc')
        with:
          init-shell: none
      - name: Build and try the binaries
        if: ${{ !matrix.system.image }}
        run: bash -c "$BUILD"

      - uses: actions/upload-artifact@v7
        with:
          name: prebuilds-${{ matrix.system.name }}-${{ matrix.node }}
          if-no-files-found: error
          path: prebuilds

  test:
    name: test, Node ${{ matrix.node }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24, 26]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ matrix.node }}
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: npm test
      - run: npm ci --ignore-scripts --prefix test/system
      - run: node --test test/system/install.test.js

  pack:
    needs: [build, test]
    # A platform that failed has uploaded nothing. It is left out, and needs `windowprof build`.
    if: ${{ !cancelled() && needs.test.result == 'success' }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/download-artifact@v8
        with:
          pattern: prebuilds-*
          path: ${{ runner.temp }}/built
      # Every Node's job brings a reader, and any one serves them all. They are copied in turn,
      # since downloads into one folder would write the same file at once.
      - name: Merge the binaries, and list them in the summary
        run: |
          mkdir prebuilds
          for job in "$RUNNER_TEMP"/built/*/; do cp -R "$job". prebuilds; done
          find prebuilds -name '*.node' | sort | sed 's/^/- /' >>"$GITHUB_STEP_SUMMARY"
      - run: npm pack
      - uses: actions/upload-artifact@v7
        with:
          name: package
          path: windowprof-*.tgz
          if-no-files-found: error
