file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(kiln-support OBJECT ${sources})
set_target_properties(kiln-support PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(kiln-support PUBLIC ${CMAKE_DL_LIBS})

add_subdirectory(device)

# The passes. They are not linked to LLVM here: the plugin uses the LLVM of the program that loads it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS compiler/*.c compiler/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(device|plugin)/[^/]*$")
add_library(kiln-passes OBJECT ${sources})
target_include_directories(kiln-passes SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_options(kiln-passes PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")
add_dependencies(kiln-passes kiln-device-libraries)
set_source_files_properties(compiler/passes/lower/link_library.c PROPERTIES OBJECT_DEPENDS "${KILN_DEVICE_LIBRARIES}"
    COMPILE_DEFINITIONS KILN_LIBRARY_DIR="${CMAKE_CURRENT_BINARY_DIR}/device")

file(GLOB sources CONFIGURE_DEPENDS compiler/plugin/plugin.c compiler/plugin/entry.cpp)
add_library(KilnPlugin MODULE ${sources})
target_link_libraries(KilnPlugin PRIVATE kiln-passes kiln-support)
set(KILN_PLUGINS KilnPlugin)

# A file of its own, because it uses clang's symbols, which opt lacks.
if(KILN_CLANG_HEADERS)
    add_library(KilnFrontEnd MODULE compiler/plugin/front_end.cpp)
    target_include_directories(KilnFrontEnd SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
    target_compile_options(KilnFrontEnd PRIVATE -fno-exceptions -fno-rtti)
    list(APPEND KILN_PLUGINS KilnFrontEnd)
endif()

set_target_properties(${KILN_PLUGINS} PROPERTIES PREFIX "")
set_target_properties(kiln-passes ${KILN_PLUGINS} PROPERTIES C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
set(KILN_PLUGINS ${KILN_PLUGINS} PARENT_SCOPE)

add_subdirectory(jit)
add_subdirectory(tensor)
