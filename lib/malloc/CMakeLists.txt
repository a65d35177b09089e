# What kilncc links for --unified-malloc. They are objects, since a linker may be told to hide what archives define.
add_library(kiln-malloc-objects OBJECT malloc.c segments.c spans.c)
add_library(kiln-malloc-request OBJECT request.c)
set_target_properties(kiln-malloc-objects PROPERTIES C_VISIBILITY_PRESET hidden)
# Otherwise the compiler may turn a part of calloc into a call of calloc.
target_compile_options(kiln-malloc-objects PRIVATE -fno-builtin-malloc -ftls-model=initial-exec)

function(kiln_add_object name target)
    set(object ${PROJECT_BINARY_DIR}/lib/kiln/${name}.o)
    add_custom_command(OUTPUT ${object}
        COMMAND ${CMAKE_LINKER} -r -o ${object} $<TARGET_OBJECTS:${target}>
        COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${object}
        DEPENDS ${target} $<TARGET_OBJECTS:${target}>
        COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(${target}-file ALL DEPENDS ${object})
    install(FILES ${object} DESTINATION lib/kiln)
endfunction()
kiln_add_object(malloc kiln-malloc-objects)
kiln_add_object(malloc-request kiln-malloc-request)

# For an executable that kilncc does not link.
add_library(kiln-malloc SHARED $<TARGET_OBJECTS:kiln-malloc-objects>)
target_link_libraries(kiln-malloc PRIVATE pthread)
install(TARGETS kiln-malloc DESTINATION lib)
