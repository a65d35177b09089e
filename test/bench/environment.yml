# Intel's OpenCL runtime, the host target's peer. Its dependencies conflict with the toolchain's.
name: kiln-intel
channels:
  - conda-forge
dependencies:
  - intel-opencl-rt
