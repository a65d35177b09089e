# kiln_enable_kernels(TARGET...)
#
# Has kilncc compile the C files of each target and link it, in place of the project's compiler. Call it for
# every target that defines kernels or functions that they call, and for the programs and shared libraries
# that such a target is linked into.
function(kiln_enable_kernels)
    if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
        message(FATAL_ERROR "kiln_enable_kernels needs a Ninja or Makefile generator, not ${CMAKE_GENERATOR}")
    endif()
    get_property(kilncc GLOBAL PROPERTY KILN_KILNCC)
    foreach(target ${ARGN})
        foreach(step C_COMPILER C_LINKER CXX_LINKER)
            set_property(TARGET ${target} PROPERTY ${step}_LAUNCHER ${kilncc} --in-place-of)
        endforeach()
        # The property serves targets that use either signature of target_link_libraries.
        set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Kiln::headers)
        set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Kiln::headers)
        if(TARGET kiln-toolchain)
            add_dependencies(${target} kiln-toolchain)
        endif()
    endforeach()
endfunction()
