add_subdirectory(kilncc)
add_subdirectory(kiln-device)
