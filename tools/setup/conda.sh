# shellcheck shell=bash disable=SC2034,SC2154
# conda-forge's packages, for setup.sh. All that micromamba writes goes under build/conda.

conda_dir=$root/build/conda
# Its prefix, once `use_conda_toolchain` has chosen it.
conda_toolchain=

# micromamba lists every prefix in ~/.conda/environments.txt, and has no setting against that. So it gets a home of its
# own, with links to the user's settings for mirrors, proxies and certificates.
make_conda_home() {
  local name
  mkdir -p "$conda_dir/home/.conda"
  for name in .condarc .conda/{.condarc,condarc,condarc.d} .config .mamba .mambarc .netrc; do
    [[ ! -e ${HOME:-}/$name ]] || ln -sfT "${HOME:-}/$name" "$conda_dir/home/$name"
  done
}

# conda_install NAME ARGUMENT...: makes build/conda/NAME, unless these arguments, and files that they name, made it before.
conda_install() {
  local prefix=$conda_dir/$1 argument wanted
  shift
  wanted=$(for argument in "$@"; do [[ -f $argument ]] && cat "$argument" || echo "$argument"; done)
  [[ $(cat "$prefix/.installed" 2>/dev/null) != "$wanted" ]] || return 0
  say "installing from conda-forge into $prefix"
  rm -rf "$prefix"
  make_conda_home
  HOME=$conda_dir/home MAMBA_ROOT_PREFIX=$conda_dir/root CONDA_PKGS_DIRS=$conda_dir/packages XDG_CACHE_HOME=$conda_dir/cache \
    micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" \
    </dev/null &>"$conda_dir/log" || {
    tail -n 20 "$conda_dir/log" >&2
    return 1
  }
  echo "$wanted" >"$prefix/.installed"
}

# The pinned compiler and libraries. What is installed from such a build brings its libraries with it.
use_conda_toolchain() {
  is_x86_64 || fail "the pinned toolchain is only for x86-64"
  has micromamba || fail "this needs micromamba on the PATH"
  [[ $root != *[[:space:]]* ]] || fail "conda-forge's compiler cannot link from a path with a space. Move '$root' to a path without one"
  conda_install toolchain --file "$root/tools/package/environment.yml" || fail "could not install the toolchain"
  conda_toolchain=$conda_dir/toolchain
  unset CFLAGS CXXFLAGS LDFLAGS PKG_CONFIG_PATH LD_LIBRARY_PATH
  export PATH=$conda_toolchain/bin:$PATH CMAKE_PREFIX_PATH=$conda_toolchain
  export CC=$conda_toolchain/bin/x86_64-conda-linux-gnu-gcc CXX=$conda_toolchain/bin/x86_64-conda-linux-gnu-g++
  settings+=("CORDON_BUNDLE_FROM:PATH=$conda_toolchain" CORDON_TESTS:BOOL=OFF)
}

# Newer releases, for tests of their own: PACKAGE:the CMake variable that takes its prefix.
offer_conda_packages() {
  local entry package
  for entry in catch2:CORDON_CATCH2_3_PREFIX cmake:CORDON_NEW_CMAKE_PREFIX gtest:CORDON_NEW_GTEST_PREFIX; do
    package=${entry%%:*}
    if has micromamba; then
      conda_install "$package" "$package" || fail "could not install $package. To skip its tests, take micromamba off the PATH"
      settings+=("${entry#*:}:PATH=$conda_dir/$package")
    elif [[ -n ${CI:-} ]]; then
      fail "CI runs every test, and those with conda-forge's $package need micromamba on the PATH"
    else
      say "skipping the tests with conda-forge's $package: micromamba is not on the PATH"
    fi
  done
}
