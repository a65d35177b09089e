# What kilncc links for OpenMP's target constructs. The program brings the host's OpenMP runtime.
file(GLOB sources CONFIGURE_DEPENDS *.c)
kiln_add_library(kiln-openmp SOURCES ${sources} LINK kiln SYSTEM pthread)
kiln_show_folder(kiln-openmp-objects PRIVATE ${PROJECT_SOURCE_DIR}/lib openmp)
# Clang and <omp.h> declare what it exports.
target_compile_options(kiln-openmp-objects PRIVATE -Wno-missing-prototypes)
