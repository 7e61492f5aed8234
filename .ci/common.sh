# Shared by the scripts beside it. It moves to the root of the clone.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD

# Outside the clone, so that nothing in the clone can stand in for a file that a wheel lacks.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export VENV=$scratch/tools
export PATH=$VENV/bin:$PATH

announce() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }

apt_install() {
  dpkg --status "$@" >/dev/null 2>&1 && return
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update --quiet=2
  "${sudo[@]}" apt-get install --yes --quiet=2 --no-install-recommends "$@"
}

# engine_tests NAME [CMAKE OPTION...]: builds in $scratch/NAME and runs ctest there.
engine_tests() {
  local folder=$scratch/$1
  shift
  cmake -S . -B "$folder" -G Ninja --log-level=WARNING \
    -DCMAKE_BUILD_TYPE=Release -DBOCAGE_TESTS=ON -DBOCAGE_PYTHON=OFF "$@"
  cmake --build "$folder" -- --quiet
  ctest --test-dir "$folder" --output-on-failure --no-tests=error --parallel "$(nproc)"
}

# check_install REQUIREMENT: installs it in an empty environment and trains there.
check_install() {
  local home
  home=$(mktemp -d -p "$scratch")
  python3 -m venv "$home/env"
  "$home/env/bin/pip" install --quiet "$1"
  (cd "$home" && env/bin/python "$root/.ci/check_install.py")
  "$home/env/bin/pip" install --quiet pandas
  (cd "$home" && env/bin/python "$root/tests/code_blocks.py" "$root/README.md")
}
