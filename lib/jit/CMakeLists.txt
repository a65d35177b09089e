kiln_add_library(kiln-compiler SOURCES cache.c compile.c dependencies.c toolchain.c
    ../support/arena.c ../support/system.c LINK kiln)
kiln_show_folder(kiln-compiler-objects PRIVATE ${PROJECT_SOURCE_DIR}/lib jit support)
