add_executable(compile-kernels Inputs/compile_kernels.c)
set_target_properties(compile-kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(compile-kernels PRIVATE kiln-objects kiln-support pthread)
