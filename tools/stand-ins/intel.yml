# Intel's OpenCL runtime for CPUs. Its dependencies conflict with the toolchain's.
name: kiln-intel
channels:
  - conda-forge
dependencies:
  - intel-opencl-rt
