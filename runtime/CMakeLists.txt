file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/work_item\\.c$")
kiln_add_library(kiln SOURCES ${sources} APART work_item.c SYSTEM pthread ${CMAKE_DL_LIBS})
kiln_show_folder(kiln-objects PUBLIC ${PROJECT_SOURCE_DIR} runtime)
