# The layers, from the lowest up. None is linked to LLVM here: the plugin uses that of the program which loads it.
kiln_add_layer(ir USES support)
target_include_directories(kiln-ir SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_options(kiln-ir PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")
kiln_add_layer(analysis USES ir)

kiln_add_layer(passes/lower USES analysis)
kiln_show_folder(kiln-passes-lower PUBLIC ${PROJECT_SOURCE_DIR}/lib device)
kiln_add_device_library(kiln-passes-lower passes/lower/link_library.c ${PROJECT_SOURCE_DIR}/lib/device)
kiln_add_layer(passes/legalise USES passes/lower)
kiln_add_layer(passes/workarounds USES passes/legalise)
kiln_add_layer(passes/barriers USES passes/workarounds)
kiln_add_layer(passes/check USES passes/barriers)
kiln_add_layer(passes/program USES passes/lower)
kiln_add_layer(passes/import USES passes/check)
kiln_add_layer(passes USES passes/import passes/program)

# No target sees another, and the link sees only their rows. One that has layers of its own has a CMakeLists.txt.
file(GLOB rows CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/targets targets/*/target.c)
foreach(row ${rows})
    cmake_path(GET row PARENT_PATH name)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/targets/${name}/CMakeLists.txt)
        add_subdirectory(targets/${name})
    else()
        kiln_add_target(${name})
    endif()
endforeach()
kiln_add_layer(link USES passes)

get_property(layers GLOBAL PROPERTY KILN_LAYERS)
add_library(kiln-whole-compiler INTERFACE)
target_link_libraries(kiln-whole-compiler INTERFACE kiln-link)
foreach(layer kiln-support ${layers})
    target_sources(kiln-whole-compiler INTERFACE $<TARGET_OBJECTS:${layer}>)
endforeach()

add_library(KilnPlugin MODULE plugin/plugin.c plugin/entry.cpp)
target_link_libraries(KilnPlugin PRIVATE kiln-whole-compiler)
kiln_show_folder(KilnPlugin PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} plugin)
set(KILN_PLUGINS KilnPlugin)

# A file of its own, because it uses clang's symbols, which opt lacks.
if(KILN_CLANG_HEADERS)
    add_library(KilnFrontEnd MODULE plugin/front_end.cpp)
    target_include_directories(KilnFrontEnd SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
    target_compile_options(KilnFrontEnd PRIVATE -fno-exceptions -fno-rtti)
    kiln_show_folder(KilnFrontEnd PRIVATE ${PROJECT_SOURCE_DIR}/lib support)
    list(APPEND KILN_PLUGINS KilnFrontEnd)
endif()

set_target_properties(${KILN_PLUGINS} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
set(KILN_PLUGINS ${KILN_PLUGINS} PARENT_SCOPE)
