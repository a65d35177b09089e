# VTK's own reader and writer, against which kiln-rd's are tested. It is large, so only the tests install it.
name: kiln-vtk
channels:
  - conda-forge
dependencies:
  - vtk-base
  - numpy
