# kiln_add_library(NAME SOURCES file... [LINK target...])
#
# Builds a library on top of the runtime, as libNAME.a (target NAME-static) and libNAME.so (NAME-shared).
# Only what is marked KILN_API is exported. LINK names other libraries of this kind, without the suffix.
function(kiln_add_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
    add_library(${name}-objects OBJECT ${arg_SOURCES})
    set_target_properties(${name}-objects PROPERTIES C_VISIBILITY_PRESET hidden)
    foreach(kind static shared)
        string(TOUPPER ${kind} type)
        add_library(${name}-${kind} ${type} $<TARGET_OBJECTS:${name}-objects>)
        set_target_properties(${name}-${kind} PROPERTIES OUTPUT_NAME ${name})
        list(TRANSFORM arg_LINK APPEND -${kind} OUTPUT_VARIABLE libraries)
        target_link_libraries(${name}-${kind} PUBLIC ${libraries} kiln-${kind} PRIVATE m)
    endforeach()
    set_target_properties(${name}-shared PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN
        BUILD_WITH_INSTALL_RPATH ON)
    # Devices may keep pointers to its functions after the code that loaded it is gone.
    target_link_options(${name}-shared PRIVATE LINKER:-z,nodelete)
endfunction()
