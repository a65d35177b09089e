file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/work_item\\.c$")
add_library(kiln-objects OBJECT ${sources})
add_library(kiln-work-item OBJECT work_item.c)
set_target_properties(kiln-objects kiln-work-item PROPERTIES C_VISIBILITY_PRESET hidden)

# One object whose internal names are local, so that they cannot clash with those of a program.
set(merged ${CMAKE_CURRENT_BINARY_DIR}/runtime.o)
add_custom_command(OUTPUT ${merged}
    COMMAND ${CMAKE_LINKER} -r -o ${merged} $<TARGET_OBJECTS:kiln-objects>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
    DEPENDS kiln-objects $<TARGET_OBJECTS:kiln-objects>
    COMMAND_EXPAND_LISTS VERBATIM)

add_library(kiln-static STATIC ${merged} $<TARGET_OBJECTS:kiln-work-item>)
add_library(kiln-shared SHARED $<TARGET_OBJECTS:kiln-objects> $<TARGET_OBJECTS:kiln-work-item>)
foreach(library kiln-static kiln-shared)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME kiln LINKER_LANGUAGE C)
    target_link_libraries(${library} PUBLIC pthread ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(kiln-shared PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
# Its threads may outlive the library that loaded it.
target_link_options(kiln-shared PRIVATE LINKER:-z,nodelete)
