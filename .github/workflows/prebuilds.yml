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
          # Linux builds in containers, which fix the C library and its version.
          - { name: linux-x64-glibc, runner: ubuntu-24.04, image: bookworm }
          - { name: linux-arm64-glibc, runner: ubuntu-24.04-arm, image: bookworm }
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
      # With build/ gone, the examples run on the prebuilt binaries.
      BUILD: npm ci --ignore-scripts && npm run prebuilds && node --test test/examples/recipes.test.js
    steps:
      - uses: actions/checkout@v4

      - name: Build and try the binaries in a container
        if: matrix.system.image
        env:
          IMAGE: node:${{ matrix.node }}-${{ matrix.system.image }}
          TOOLS: ${{ matrix.system.image == 'alpine' && 'apk add g++ linux-headers make python3' || 'true' }}
        run: docker run --rm --init -v "$PWD:/src" -w /src "$IMAGE" sh -c "$TOOLS && $BUILD"

      - uses: actions/setup-node@v4
        if: ${{ !matrix.system.image }}
        with:
          node-version: ${{ matrix.node }}
      - name: Build and try the binaries
        if: ${{ !matrix.system.image }}
        run: bash -c "$BUILD"

      - uses: actions/upload-artifact@v4
        with:
          name: prebuilds-${{ matrix.system.name }}-${{ matrix.node }}
          if-no-files-found: error
          # One reader serves every Node, so only the oldest one's is kept.
          path: |
            prebuilds
            ${{ matrix.node != 20 && '!prebuilds/reader' || '' }}

  test:
    name: test, Node ${{ matrix.node }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24, 26]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: npm test
      - run: node --test test/system/install.test.js

  pack:
    needs: [build, test]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          pattern: prebuilds-*
          merge-multiple: true
          path: prebuilds
      - run: npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: windowprof-*.tgz
          if-no-files-found: error
