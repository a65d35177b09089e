"""Launch a kernel from Python, with nothing but ctypes.

kilncc --emit=bundle saxpy.c -o saxpy.kiln
python saxpy.py "$(kiln config --prefix)/lib/libkiln.so" saxpy.kiln
"""

import ctypes
import os
import sys
from ctypes import c_char_p, c_float, c_int, c_size_t, c_void_p


class Range(ctypes.Structure):
    _fields_ = [("global_size", c_size_t * 3), ("local_size", c_size_t * 3), ("shared_bytes", c_size_t)]


class SaxpyArguments(ctypes.Structure):
    _fields_ = [("y", c_void_p), ("x", c_void_p), ("a", c_float), ("n", c_size_t)]


def load_runtime(path: str) -> ctypes.CDLL:
    kiln = ctypes.CDLL(path)
    for name, result, parameters in [
        ("kiln_last_error", c_char_p, []),
        ("kiln_device_open", c_void_p, [c_char_p]),
        ("kiln_device_close", None, [c_void_p]),
        ("kiln_stream_create", c_void_p, [c_void_p]),
        ("kiln_stream_wait", c_int, [c_void_p]),
        ("kiln_alloc", c_void_p, [c_void_p, c_size_t]),
        ("kiln_copy", c_int, [c_void_p, c_void_p, c_void_p, c_size_t]),
        ("kiln_module_load_file", c_void_p, [c_void_p, c_char_p]),
        ("kiln_module_kernel", c_void_p, [c_void_p, c_char_p]),
        ("kiln_launch_packed_sized", c_int, [c_void_p, c_void_p, c_size_t, c_void_p, c_void_p, c_size_t]),
    ]:
        function = getattr(kiln, name)
        function.restype, function.argtypes = result, parameters
    return kiln


def main(library: str, bundle: str) -> None:
    kiln = load_runtime(library)
    data = (c_float * 4)(1, 2, 3, 4)
    size = ctypes.sizeof(data)

    device = kiln.kiln_device_open(None)
    stream = kiln.kiln_stream_create(device)
    kernel = kiln.kiln_module_kernel(kiln.kiln_module_load_file(device, os.fsencode(bundle)), b"saxpy")
    x, y = kiln.kiln_alloc(device, size), kiln.kiln_alloc(device, size)
    if not (stream and kernel and x and y):
        sys.exit(kiln.kiln_last_error().decode())

    shape = Range(global_size=(len(data), 1, 1))
    arguments = SaxpyArguments(y, x, 2.0, len(data))
    kiln.kiln_copy(stream, x, data, size)
    kiln.kiln_copy(stream, y, data, size)
    kiln.kiln_launch_packed_sized(
        stream,
        ctypes.byref(shape),
        ctypes.sizeof(shape),
        kernel,
        ctypes.byref(arguments),
        ctypes.sizeof(arguments),
    )
    kiln.kiln_copy(stream, data, y, size)
    if kiln.kiln_stream_wait(stream) != 0:
        sys.exit(kiln.kiln_last_error().decode())
    print(*data)
    kiln.kiln_device_close(device)


if __name__ == "__main__":
    main(*sys.argv[1:])
