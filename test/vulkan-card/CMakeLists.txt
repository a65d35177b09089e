file(GLOB sources CONFIGURE_DEPENDS layer/*.c)
add_library(vulkan-card SHARED ${sources})
set_target_properties(vulkan-card PROPERTIES C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(vulkan-card PRIVATE ${PROJECT_SOURCE_DIR}/include)
# The counters outlast an instance, and so the loader's dlclose.
target_link_options(vulkan-card PRIVATE -Wl,-z,nodelete -Wl,-z,defs)
target_link_libraries(vulkan-card PRIVATE kiln-support pthread)
configure_file(layer/layer.json layers/card.json COPYONLY)
configure_file(layer/on-card on-card COPYONLY)
