include(${CMAKE_CURRENT_LIST_DIR}/KilnTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/KilnKernels.cmake)
get_target_property(Kiln_KILNCC Kiln::kilncc LOCATION)
set_property(GLOBAL PROPERTY KILN_KILNCC ${Kiln_KILNCC})
