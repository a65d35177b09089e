add_subdirectory(kilncc)
