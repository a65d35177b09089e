add_subdirectory(kilncc)
add_subdirectory(kiln-device)
add_subdirectory(kiln)
add_subdirectory(kiln-rd)
