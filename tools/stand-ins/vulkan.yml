# Mesa's software renderer for Vulkan, the loader, the validation layers, and a compiler of GLSL.
name: kiln-vulkan
channels:
  - conda-forge
dependencies:
  - mesa-lavapipe=26.2.3
  - libvulkan-loader
  - vulkan-validation-layers
  - glslang
