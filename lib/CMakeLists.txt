file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(kiln-support OBJECT ${sources})
set_target_properties(kiln-support PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(kiln-support PUBLIC ${CMAKE_DL_LIBS})
