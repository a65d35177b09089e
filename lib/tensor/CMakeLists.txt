find_package(dlpack REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
kiln_add_library(kiln-tensor SOURCES ${sources} LINK kiln-compiler)
target_link_libraries(kiln-tensor-objects PRIVATE dlpack::dlpack)
