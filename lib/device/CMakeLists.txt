# Each folder becomes one bitcode library, which lib/compiler/passes/lower/link_library.c embeds.
set(flags --target=x86_64-unknown-linux-gnu -std=gnu11 -O2 -emit-llvm -ffreestanding -nostdlibinc -fno-math-errno
    -ffp-contract=off -fno-strict-aliasing -fconvergent-functions -fno-vectorize -fno-slp-vectorize
    -fno-unroll-loops -fno-jump-tables -fno-stack-protector -Wall -Wextra $<$<BOOL:${KILN_WERROR}>:-Werror>
    -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/lib -I${PROJECT_SOURCE_DIR}/lib/compiler)

foreach(library common ptx spirv host)
    set(folder ../compiler/targets/${library}/device)
    if(library STREQUAL common)
        set(folder .)
    endif()
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    set(parts)
    foreach(source ${sources} ${CMAKE_CURRENT_SOURCE_DIR}/device.h)
        cmake_path(GET source FILENAME name)
        set(part ${CMAKE_CURRENT_BINARY_DIR}/${library}-${name}.bc)
        add_custom_command(OUTPUT ${part} DEPENDS ${source} DEPFILE ${part}.d VERBATIM COMMAND_EXPAND_LISTS
            COMMAND ${KILN_CLANG} ${flags} -MD -MF ${part}.d -c -x c ${source} -o ${part})
        list(APPEND parts ${part})
    endforeach()
    set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/${library}.bc)
    add_custom_command(OUTPUT ${bitcode} DEPENDS ${parts} VERBATIM COMMAND ${KILN_LLVM_LINK} ${parts} -o ${bitcode})
    list(APPEND libraries ${bitcode})
endforeach()

add_custom_target(kiln-device-libraries DEPENDS ${libraries})
set(KILN_DEVICE_LIBRARIES ${libraries} PARENT_SCOPE)
