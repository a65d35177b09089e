# CUDA 13's ptxas knows no GPU before sm_75, so the PTX for those is checked with this one.
name: kiln-cuda12
channels:
  - conda-forge
dependencies:
  - cuda-nvcc-tools=12.9
