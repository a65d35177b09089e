# cmake -Dfile=FILE -P remove_rpath.cmake
file(RPATH_REMOVE FILE "${file}")
