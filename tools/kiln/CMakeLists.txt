file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(kiln ${sources})
# The objects rather than the library, since `inspect` uses the runtime's own reader of bundles.
target_link_libraries(kiln PRIVATE kiln-objects kiln-support pthread)
