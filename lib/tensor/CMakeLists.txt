file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
kiln_add_library(kiln-tensor SOURCES ${sources} ../support/replace.c LINK kiln-compiler)
