# shellcheck shell=bash disable=SC2034
# Installs packages, configures and builds, for the scripts in tools/. Writes to standard error only.

# Debian 12's names.
run_packages=(
  capnproto
  cmake
  g++
  libboost-filesystem1.81-dev
  libboost1.81-dev
  libcapnp-dev
  libcli11-dev
  libdw-dev
  libelf-dev
  libfmt-dev
  libgtest-dev
  libpugixml-dev
  libre2-dev
  libseccomp-dev
  libsqlite3-dev
  libtomlplusplus-dev
  libvterm-dev
  ninja-build
  nlohmann-json3-dev
  pkgconf
)
test_packages=(
  "${run_packages[@]}"
  catch2
  chromium
  clang
  clang-format
  clang-tidy
  doctest-dev
  dpkg-dev
  file
  fish
  git
  googletest
  groff-base
  iproute2
  less
  libboost-test1.81-dev
  libclang-rt-dev
  libcmocka-dev
  libgmock-dev
  libxml2-utils
  lld
  llvm
  munge
  nano
  openssh-client
  openssh-server
  procps
  python3
  slurm-client
  slurmctld
  slurmd
  time
  valgrind
  zsh
)
# Newer releases from conda-forge, for optional tests: PACKAGE:the CMake variable that takes its prefix.
conda_packages=(
  catch2:CORDON_CATCH2_3_PREFIX
  gtest:CORDON_NEW_GTEST_PREFIX
)

root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/..")
build_dir=$root/build
job_count=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
needed_packages=()
conda_settings=()

say() { printf 'tools/%s: %s\n' "${0##*/}" "$*" >&2; }

fail() {
  say "$@"
  exit 2
}

on_debian_12() { grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release; }

# require_packages NAME...: installs the missing ones on Debian 12. Elsewhere, `configure` names them if it fails.
require_packages() {
  needed_packages=("$@")
  on_debian_12 || return 0

  local installed package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
  installed=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    [[ $'\n'$installed$'\n' == *$'\n'"$package installed"$'\n'* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  say "installing ${missing[*]}"
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  # Boost 1.81's headers displace Debian's default 1.74; whether those may go is for the user to say.
  { "${apt[@]}" update && "${apt[@]}" install --yes --no-install-recommends --no-remove "${missing[@]}"; } \
    </dev/null >&2 || fail "could not install packages. As root, run: apt-get install ${missing[*]}"
}

# Installs each of conda_packages under build/, and adds its prefix to conda_settings, for `configure`.
offer_conda_packages() {
  local entry package prefix
  for entry in "${conda_packages[@]}"; do
    package=${entry%%:*}
    prefix=$build_dir/conda/$package
    if [[ ! -f $prefix/.installed ]]; then
      if ! command -v micromamba >/dev/null; then
        say "skipping the tests with conda-forge's $package: micromamba is not on the PATH"
        continue
      fi
      say "installing conda-forge's $package in $prefix"
      rm -rf "$prefix"
      micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package" \
        </dev/null >&2 || fail "could not install $package. To skip its tests, take micromamba off the PATH"
      touch "$prefix/.installed"
    fi
    conda_settings+=("${entry#*:}:PATH=$prefix")
  done
}

# is_configured NAME:TYPE=VALUE...
is_configured() {
  [[ -f $build_dir/cmake_install.cmake ]] || return 1
  local setting
  for setting in "$@"; do
    grep -qsxF "$setting" "$build_dir/CMakeCache.txt" || return 1
  done
}

# configure [NAME:TYPE=VALUE...]: other settings keep their cached values, so the scripts share compiled objects.
configure() {
  local settings=(CMAKE_BUILD_TYPE:STRING=Release "$@")
  [[ -z ${CI:-} ]] || settings+=(CORDON_WERROR:BOOL=ON)
  is_configured "${settings[@]}" && return
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build_dir" "${settings[@]/#/-D}" </dev/null >&2 && return

  # A library that only the tests need must not stop the next tools/run.
  [[ ! -f $build_dir/CMakeCache.txt ]] || sed -i 's/^\(CORDON_TESTS:BOOL\)=.*/\1=OFF/' "$build_dir/CMakeCache.txt"
  on_debian_12 || say "install your system's equivalents of these Debian 12 packages: ${needed_packages[*]}"
  fail "could not configure $build_dir"
}

# build TARGET...
build() {
  cmake --build "$build_dir" --parallel "$job_count" --target "$@" </dev/null >&2 || fail "could not build $*"
}
