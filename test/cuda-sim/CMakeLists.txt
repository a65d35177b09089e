if(NOT KILN_CUDA_INCLUDE)
    message(WARNING "The PTX simulator needs the CUDA toolkit's cuda.h, so it is left out.")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS machine/*.c driver/*.c)
add_library(cuda-sim SHARED ${sources})
set_target_properties(cuda-sim PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(cuda-sim SYSTEM PUBLIC ${KILN_CUDA_INCLUDE})
# Instructions choose their rounding mode, and a stream's thread may outlast dlclose.
target_compile_options(cuda-sim PRIVATE -frounding-math -fno-math-errno -ffp-contract=off)
target_link_options(cuda-sim PRIVATE -Wl,-z,nodelete -Wl,-z,defs)
target_link_libraries(cuda-sim PRIVATE kiln-support m pthread)
