# shellcheck shell=bash disable=SC2034
# The set-up that the scripts share: packages and the build. Source it; it moves to the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(g++ cmake ninja-build libboost-dev libboost-program-options-dev libtbb-dev libfmt-dev nlohmann-json3-dev
  liblz4-dev libzstd-dev libopenblas0)
test_packages=(libgtest-dev libgmock-dev libmpfr-dev python3)

# On Debian and Ubuntu, installs those of the given packages that are missing. Elsewhere, lists them.
require_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "This needs your system's equivalents of these Debian packages: $*"
    return
  fi

  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || echo "Could not refresh every package list; trying with those at hand." >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# One for each core, as far as there is 1 GiB of memory for each: a container may have many cores and little memory.
job_count() {
  local bytes limit jobs
  bytes=$(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE)))
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true)
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit < bytes)); then bytes=$limit; fi
  jobs=$(nproc)
  if ((jobs > bytes >> 30)); then jobs=$((bytes >> 30)); fi
  echo $((jobs > 0 ? jobs : 1))
}

# Builds into build/. The argument, ON or OFF, says whether the tests are built too.
build() {
  cmake --preset release -DPTXEMU_BUILD_TESTS="$1" --log-level=WARNING >/dev/null
  cmake --build --preset release --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(job_count)}"
}
