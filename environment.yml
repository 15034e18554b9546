# Everything the build needs. tools/bazel creates this environment on first use.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bazel=7.7.1
  - gxx_linux-64=14.4.0
  - binutils_linux-64=2.46.1
  - sysroot_linux-64=2.34
  - libabseil=20260107.1
  - libprotobuf-static=6.33.5
  - onednn=3.13.4=threadpool*
  - libhwy=1.4.0
  - xbyak=7.37
  - leveldb=1.23
  - re2=2025.11.05
  - icu=78.3
  - libpng=1.6.59
  - zlib=1.3.2
  - openmpi=5.0.11
  - cli11=2.7.2
  - catch2=3.16.0
# Installed without what they depend on, which is over 700 MB: the build needs only CUDA's headers,
# and the tests only NVRTC.
without-dependencies:
  - cuda-cccl_linux-64=13.2.75
  - cuda-crt-dev_linux-64=13.2.78
  - cuda-cudart-dev_linux-64=13.2.75
  - cuda-nvrtc=13.2.51
  - cuda-nvrtc-dev=13.2.51
  - libcublas-dev=13.3.0.5
  - libcudnn-dev=9.20.0.48
