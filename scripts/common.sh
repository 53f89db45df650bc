# What the CI scripts share. They source it from the root of the checkout.

# Downloads that outlast a run.
export WINDOWPROF_CI_CACHE=${WINDOWPROF_CI_CACHE:-${TMPDIR:-/tmp}/windowprof-ci}
cache=$WINDOWPROF_CI_CACHE

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

MAJORS=(20 22 24 26)
own_major=$(node -p 'parseInt(process.versions.node)')
own_prefix=$(dirname "$(dirname "$(realpath "$(node -p process.execPath)")")")

step() { echo "=== $* (at $SECONDS s)"; }

# node_prefix MAJOR: the folder with that Node's bin/ and include/. ci-packages.sh installs them.
node_prefix() {
  if [ "$1" = "$own_major" ]; then
    echo "$own_prefix"
  else
    echo "$cache/node$1"
  fi
}

# both COMMAND COMMAND: runs them side by side, and prints their output one after the other.
both() {
  local output first second status=0
  output=$(mktemp -p "$scratch")
  # Both go to the background, because `set -e` does not act inside a command that `||` follows.
  (eval "$1") &
  first=$!
  (eval "$2") >"$output" 2>&1 &
  second=$!
  wait "$first" || status=$?
  wait "$second" || status=$?
  cat "$output"
  return "$status"
}

# copy NAME: a copy of the checkout to build in, $scratch/NAME, which shares its packages.
copy() {
  mkdir "$scratch/$1"
  git ls-files -z | xargs -0 cp --parents -t "$scratch/$1"
  ln -s "$PWD/node_modules" "$scratch/$1/node_modules"
}
