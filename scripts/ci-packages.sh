#!/usr/bin/env bash
# Installs the programs that CI needs, on a Debian machine that has Node, npm and micromamba.
# With --release, also those of release-checks.sh.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

DEBIAN=(
  build-essential ccache python3
  clang clang-format clang-tidy libclang-rt-14-dev libuv1-dev # The linters and the C tests.
  libdevel-nytprof-perl golang-go logrotate linux-perf        # Programs that handle our files.
  bsdutils tmux                                               # Terminals.
  chromium fonts-dejavu-core                                  # The page.
  postgresql redis-server mariadb-server                      # The tests start their own servers.
)

if [ "${1:-}" = --release ]; then DEBIAN+=(g++-aarch64-linux-gnu qemu-user firefox-esr); fi
release=${1:-}

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

from_debian() {
  [ "$(dpkg-query -W -f='${db:Status-Status}\n' "${DEBIAN[@]}" 2>&1 | sort -u)" = installed ] && return
  # A server's package starts its service, unless this program answers 101.
  policy=/usr/sbin/policy-rc.d
  if [ ! -e $policy ]; then
    trap 'as_root rm -f $policy' EXIT
    printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin $policy
  fi
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${DEBIAN[@]}" >/dev/null
}

# conda NAME SPEC [PROGRAM]: installs a package into its own prefix.
conda() {
  [ -x "$cache/$1/bin/${3:-$1}" ] || micromamba create -q -y -p "$cache/$1" --override-channels -c conda-forge "$2"
}

from_conda_forge() {
  conda actionlint actionlint
  conda mongodb mongodb mongod
  conda otel-tui otel-tui
  [ -z "$release" ] || conda zig zig=0.15
  for major in "${MAJORS[@]}"; do
    [ "$major" = "$own_major" ] || conda "node$major" "nodejs=$major" node
  done
}

both from_debian from_conda_forge
