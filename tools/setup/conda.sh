# shellcheck shell=bash disable=SC2034,SC2154
# conda-forge's packages, for setup.sh. All that micromamba writes goes under build/conda.

conda_dir=$root/build/conda
# Its prefix, once `use_conda_toolchain` has chosen it.
conda_toolchain=

# conda_install NAME ARGUMENT...: makes build/conda/NAME, unless these arguments, and files that they name, made it before.
conda_install() {
  local prefix=$conda_dir/$1 argument wanted
  shift
  wanted=$(for argument in "$@"; do [[ -f $argument ]] && cat "$argument" || echo "$argument"; done)
  [[ $(cat "$prefix/.installed" 2>/dev/null) != "$wanted" ]] || return 0
  say "installing from conda-forge into $prefix"
  rm -rf "$prefix"
  mkdir -p "$conda_dir"
  MAMBA_ROOT_PREFIX=$conda_dir/root CONDA_PKGS_DIRS=$conda_dir/packages XDG_CACHE_HOME=$conda_dir/cache \
    MAMBA_REGISTER_ENVS=false micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" \
    </dev/null &>"$conda_dir/log" || {
    tail -n 20 "$conda_dir/log" >&2
    return 1
  }
  echo "$wanted" >"$prefix/.installed"
}

# The pinned compiler and libraries. What is installed from such a build brings its libraries with it.
use_conda_toolchain() {
  [[ $(uname -m) == x86_64 ]] || fail "the pinned toolchain is for x86-64. Install these instead: ${run_packages[*]}"
  has micromamba || fail "this needs micromamba on the PATH"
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
