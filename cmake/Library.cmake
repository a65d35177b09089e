# kiln_add_library(NAME SOURCES file... [LAYERS target...] [APART file...] [LINK target...] [SYSTEM library...])
#
# Builds a library that users link, as libNAME.a (target NAME-static) and libNAME.so (NAME-shared).
# Both export only what is marked KILN_API. The target NAME-objects holds the SOURCES with all their names.
# LAYERS names object libraries that are part of it.
# APART names files that a static link can take without the rest, and that share no internal name with it.
# LINK names other libraries of this kind, without the suffix.
function(kiln_add_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LAYERS;APART;LINK;SYSTEM")
    add_library(${name}-objects OBJECT ${arg_SOURCES})
    set_target_properties(${name}-objects PROPERTIES C_VISIBILITY_PRESET hidden)
    set(parts ${name}-objects ${arg_LAYERS})
    list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
    set(apart)
    if(arg_APART)
        add_library(${name}-apart OBJECT ${arg_APART})
        set_target_properties(${name}-apart PROPERTIES C_VISIBILITY_PRESET hidden)
        set(apart $<TARGET_OBJECTS:${name}-apart>)
    endif()

    # One object whose internal names are local, so that they clash with no program's or other library's.
    set(merged ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(OUTPUT ${merged}
        COMMAND ${CMAKE_LINKER} -r -o ${merged} ${objects}
        COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
        DEPENDS ${parts} ${objects}
        COMMAND_EXPAND_LISTS VERBATIM)

    add_library(${name}-static STATIC ${merged} ${apart})
    add_library(${name}-shared SHARED ${objects} ${apart})
    foreach(kind static shared)
        set_target_properties(${name}-${kind} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C)
        list(TRANSFORM arg_LINK APPEND -${kind} OUTPUT_VARIABLE libraries)
        target_link_libraries(${name}-${kind} PUBLIC ${libraries} ${arg_SYSTEM})
    endforeach()
    set_target_properties(${name}-shared PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
    if(arg_LINK)
        set_target_properties(${name}-shared PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
    endif()
    # Threads and devices may use its functions after the code that loaded it is gone.
    target_link_options(${name}-shared PRIVATE LINKER:-z,nodelete)
endfunction()
