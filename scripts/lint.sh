#!/usr/bin/env bash
# Runs the formatters' checks, the linters and the type checker. Needs clang-format and clang-tidy.
set -euo pipefail
cd "$(dirname "$0")/.."

npx biome ci --error-on-warnings --colors=off
npx tsc
npx tsc -p lib/page/browser

mapfile -t native < <(find src test -name node_modules -prune -o \( -name '*.c' -o -name '*.cc' -o -name '*.h' \) -print)
clang-format --dry-run -Werror "${native[@]}"

# Node 24's headers reach the most code, and clang-tidy 14 cannot read Node 26's. Its prefix may be
# the first argument.
prefix=${1:-$(node -p "require('node:path').resolve(require('node:fs').realpathSync(process.execPath), '../..')")}
flags=(-Isrc -isystem "$prefix/include/node" -idirafter "$prefix/include"
  -DNAPI_VERSION=8 -Wall -Wextra)
tidy() {
  printf '%s\n' "${native[@]}" | grep "\.$1$" |
    xargs -P "$(nproc)" -I{} clang-tidy --quiet {} -- "$2" "${flags[@]}" 2> >(grep -v ' generated\.$' >&2)
}
tidy c -std=gnu11
tidy cc -std=gnu++20
