# The toolchain and the libraries of a release. tools/run uses them too, where it cannot use the system's.
channels:
  - conda-forge
dependencies:
  # Tools. The sysroot decides the oldest glibc on which a release runs.
  - binutils_linux-64=2.46.1
  - cmake=4.4.4
  - gcc_linux-64=16.2.0
  - gxx_linux-64=16.2.0
  - ninja=1.13.2
  - patchelf=0.19.2
  - pkg-config=0.29.2
  - sysroot_linux-64=2.28
  # Compiled in.
  - capnproto=1.5.0
  - cli11=2.7.2
  - fmt=12.2.0
  - libboost-headers=1.91.0
  - nlohmann_json=3.12.0
  - tomlplusplus=3.3.0
  # Bundled.
  - bzip2=1.0.8
  - elfutils=0.194
  - libabseil=20260526.0
  - libgcc=16.2.0
  - liblzma-devel=5.8.3
  - libseccomp=2.6.0
  - libsqlite=3.53.4=h0c1763c_0 # a build without ICU, which is larger than all the rest
  - libstdcxx=16.2.0
  - libvterm=0.3.3
  - pugixml=1.15
  - re2=2025.11.05
  - xxhash=0.8.3
  - zlib=1.3.2
  - zstd=1.5.7
  # For the tour.
  - gtest=1.18.0
