# shellcheck shell=bash disable=SC2034,SC2154
# Debian's and Ubuntu's packages, for setup.sh. No package of the user's is ever removed.

# shellcheck disable=SC1091
system=$(source /etc/os-release 2>/dev/null && echo "${ID:-} ${VERSION_ID:-}" || true)

boost_version=1.83
catch2_package=catch2
browser_packages=(chromium firefox-esr)
case $system in
  'debian 12') boost_version=1.81 ;;
  'debian 13') catch2_package=libcatch2-dev ;;
  'ubuntu 24.04') browser_packages=(chromium-browser firefox) ;;
esac

run_packages=(
  capnproto
  cmake
  g++
  "libboost$boost_version-dev"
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
  libxxhash-dev
  ninja-build
  nlohmann-json3-dev
  pkgconf
)
test_packages=(
  "${run_packages[@]}"
  automake
  "$catch2_package"
  check
  clang
  debuginfod
  doctest-dev
  dpkg-dev
  file
  fish
  gdb
  git
  googletest
  groff-base
  iproute2
  less
  libabsl-dev
  "libboost-test$boost_version-dev"
  "libboost-test$boost_version.0"
  libc++-dev
  libc++abi-dev
  libclang-rt-dev
  libcmocka-dev
  libcppunit-dev
  libcpputest-dev
  libglib2.0-dev
  libgmock-dev
  libtool
  libxml2-utils
  lld
  llvm
  make
  meson
  nano
  procps
  python3
  qt6-base-dev
  qtbase5-dev
  time
  valgrind
  zsh
)
# For tools/test --all.
service_packages=("${browser_packages[@]}" munge openssh-client openssh-server slurm-client slurmctld slurmd)
lint_packages=("${test_packages[@]}" clang-format clang-tidy)

# The headers of two Boost releases cannot be installed together. Beside another, these are unpacked here instead.
own_boost=$root/build/boost

is_apt_system() { [[ $system == 'debian 12' || $system == 'debian 13' || $system == 'ubuntu 24.04' ]]; }
is_root() { ((EUID == 0)) || sudo -n true 2>/dev/null; }

# missing_packages NAME...: prints them, a line each.
missing_packages() {
  local installed package
  installed=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    [[ $'\n'$installed$'\n' == *$'\n'"$package installed"$'\n'* || -f $own_boost/$package.unpacked ]] || echo "$package"
  done
}

has_packages() { is_apt_system && [[ -z $(missing_packages "$@") ]]; }

# unpack_packages FOLDER NAME...: downloads them, and puts their files below the folder.
unpack_packages() {
  local folder=$1 file
  shift
  mkdir -p "$folder/downloads"
  (cd "$folder/downloads" && apt-get -q -o APT::Sandbox::User="$(id --user --name)" download "$@") </dev/null >&2 || return
  for file in "$folder"/downloads/*.deb; do dpkg-deb --extract "$file" "$folder" || return; done
  rm -r "$folder/downloads"
}

install_packages() {
  local package apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q) install=(install --yes --no-install-recommends --no-remove)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update || return
  local boost=() others=()
  for package in "$@"; do
    if [[ $package == libboost* ]]; then boost+=("$package"); else others+=("$package"); fi
  done
  if ((${#boost[@]})) && ! apt-get --simulate "${install[@]}" "${boost[@]}" >/dev/null 2>&1; then
    say "another Boost is installed, so ${boost[*]} goes under $own_boost"
    unpack_packages "$own_boost" "${boost[@]}" || return
    for package in "${boost[@]}"; do touch "$own_boost/$package.unpacked"; done
    boost=()
  fi
  "${apt[@]}" "${install[@]}" "${boost[@]}" "${others[@]}"
}

# require_packages NAME...: installs the missing ones. On another system, `configure` names them if it fails.
require_packages() {
  if ! is_apt_system; then
    advice=". Install your system's equivalents of these Debian packages: $*"
    return
  fi
  local missing
  mapfile -t missing < <(missing_packages "$@")
  if ((${#missing[@]})); then
    say "installing ${missing[*]}"
    install_packages "${missing[@]}" </dev/null >&2 ||
      fail "could not install packages. As root, run: apt-get install ${missing[*]}." \
        "Without root, tools/run needs only micromamba on the PATH"
  fi
  [[ ! -d $own_boost ]] || settings+=("CMAKE_PREFIX_PATH:PATH=$own_boost/usr")
}
