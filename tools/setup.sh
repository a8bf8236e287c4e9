# shellcheck shell=bash disable=SC2034
# Finds or installs a toolchain, configures and builds, for the scripts in tools/. Writes to standard error only.

root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/..")
build_dir=$root/build
job_count=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# What `configure` passes on, as NAME:TYPE=VALUE.
settings=(CMAKE_BUILD_TYPE:STRING=Release)
[[ -z ${CI:-} ]] || settings+=(CORDON_WERROR:BOOL=ON)
# Added to the message when `configure` fails.
advice=

say() { printf 'tools/%s: %s\n' "${0##*/}" "$*" >&2; }

fail() {
  say "$@"
  exit 2
}

has() { command -v "$1" >/dev/null; }
is_x86_64() { [[ $(uname -m) == x86_64 ]]; }

# shellcheck source=tools/setup/apt.sh
source "$root/tools/setup/apt.sh"
# shellcheck source=tools/setup/conda.sh
source "$root/tools/setup/conda.sh"

# For building cordon: the system's packages where they are there or root can install them, and else conda-forge's.
set_up_toolchain() {
  if is_x86_64 && has micromamba && ! { has_packages "${run_packages[@]}" || { is_apt_system && is_root; }; }; then
    use_conda_toolchain
  else
    require_packages "${run_packages[@]}"
    ! is_x86_64 || advice+=". Or put micromamba on the PATH, and tools/run installs all that it needs under build/"
  fi
}

is_configured() {
  [[ -f $build_dir/cmake_install.cmake ]] || return 1
  local setting
  for setting in "${settings[@]}"; do
    grep -qsxF "$setting" "$build_dir/CMakeCache.txt" || return 1
  done
}

# configure [NAME:TYPE=VALUE...]: other settings keep their cached values, so the scripts share compiled objects.
configure() {
  settings+=("$@")
  # CMake keeps the compiler and the libraries that it has found, so another toolchain must start afresh.
  local cache=$build_dir/CMakeCache.txt
  [[ $(sed -n 's/^CORDON_BUNDLE_FROM:PATH=//p' "$cache" 2>/dev/null) == "$conda_toolchain" ]] ||
    rm -rf "$cache" "$build_dir/CMakeFiles"
  is_configured && return
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build_dir" "${settings[@]/#/-D}" </dev/null >&2 && return

  # A library that only the tests need must not stop the next tools/run.
  [[ ! -f $cache ]] || sed -i 's/^\(CORDON_TESTS:BOOL\)=.*/\1=OFF/' "$cache"
  fail "could not configure $build_dir$advice"
}

# build TARGET...
build() {
  cmake --build "$build_dir" --parallel "$job_count" --target "$@" </dev/null >&2 || fail "could not build $*"
}
