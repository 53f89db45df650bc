#!/usr/bin/env bash
# What a release needs besides .ci/run: another C library, another CPU, another browser and long runs.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

step 'programs and packages'
bash scripts/ci-packages.sh --release
npm run setup

step "musl's headers; the full counts of starts, stops and workers"
both 'bash scripts/musl.sh' 'STRESS=1 node --test --test-reporter=spec test/recorder/lifecycle.test.js'

step 'arm64 under qemu'
bash scripts/arm64.sh

step 'the page in Firefox'
PATH=$(node_prefix 24)/bin:$PATH
npm run build
npm ci --ignore-scripts --prefix test/system
node --test --test-reporter=spec test/system/page-firefox.test.js

step 'passed'
