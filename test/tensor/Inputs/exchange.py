""".npy files and DLPack against NumPy: exchange.py BUILD SCRATCH_FILE"""

import ctypes
import gc
import io
import os
import resource
import shutil
import sys
import weakref
from pathlib import Path

import numpy as np
from binding import END, TYPES, KilnError, apply, assign, kiln, lib, scope, stream, upload

path = Path(sys.argv[2])


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def load(contents):
    path.write_bytes(contents)
    return kiln.npy_load(scope, bytes(path))


def refused(action, cause):
    try:
        action()
    except KilnError as error:
        assert cause in str(error), error
    else:
        raise AssertionError(f"accepted: {cause}")


def files_are_numpys():
    shapes = [(), (0,), (5,), (2, 0, 3), (12, 3), (2, 1, 2, 1, 2, 1, 2, 1), (0, *[10] * 7)]
    for dtype in TYPES:
        for shape in shapes:
            array = (np.arange(np.prod(shape)) * 37 % 251).astype(dtype).reshape(shape)
            for source in (array, array.T):
                for contents in (
                    saved(source),
                    saved(source, (2, 0)),
                    saved(source.astype(dtype.newbyteorder()), (3, 0)),
                ):
                    kiln.npy_save(load(contents), bytes(path))
                    assert path.read_bytes() == saved(source), (dtype, shape)
    array = np.arange(12, dtype="f4").reshape(3, 4)
    assert np.array_equal(load(saved(array.T)).read(), array.T)


def with_header(text):
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text + bytes(8)


def broken_files_are_refused():
    assert load(with_header(b'{"shape":(2L ,),\r\n"fortran_order":False,"descr":"i4"}')).shape == (2,)
    good = saved(np.arange(6, dtype="f4"))
    for cause, contents in {
        "ends within its first 8 bytes": b"",
        "magic string is missing": b"1,2,3\n4,5,6\n",
        "zip archive": b"PK\3\4" + bytes(30),
        "format version is 9.0": good[:6] + b"\x09" + good[7:],
        "ends within its header": good[:40],
        "the limit is": b"\x93NUMPY\2\0\xff\xff\xff\xff",
        "float32 of shape (6,) takes 24 bytes, and it holds 23": good[:-1],
        "'<c8' is none of": saved(np.zeros(2, "c8")),
        "'<f16' is none of": saved(np.zeros(2, np.longdouble)),
        "'<U3' is none of": saved(np.array(["abc"])),
        "records": saved(np.zeros(2, "i4,f4")),
        "more than 8 axes": saved(np.zeros([1] * 9)),
        "negative length": good.replace(b"(6,), ", b"(-6,),"),
        "more than 2^56": with_header(b"{'shape': (99999999999999999999999,)}"),
        "not a tuple of integers": good.replace(b"(6,)", b"(x,)"),
        "neither True nor False": good.replace(b"False", b"maybe"),
        "unknown key 'shapo'": good.replace(b"shape", b"shapo"),
        "lacks 'descr'": with_header(b"{'shape': (), 'fortran_order': False}"),
        "not a dictionary": with_header(b"{'shape': (), "),
    }.items():
        refused(lambda contents=contents: load(contents), cause)
    for place in range(good.index(b"}")):
        for byte in b"\0'(,9}\xff":
            try:
                assert load(good[:place] + bytes([byte]) + good[place + 1 :]).dtype == "f4"
            except KilnError as error:
                assert str(path) in str(error)
    refused(lambda: kiln.npy_load(scope, bytes(path) + b".none"), "No such file")
    refused(lambda: kiln.npy_load(scope, bytes(path.parent)), "Is a directory")
    refused(lambda: kiln.npy_save(upload(np.ones(3)), b"/dev/full"), "No space left")


def a_failed_save_leaves_the_old_file():
    folder = path.with_suffix(".folder")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    file, link = folder / "file.npy", folder / "link.npy"
    file.write_bytes(saved(np.ones(3)))
    file.chmod(0o640)
    link.symlink_to(file.name)
    large = upload(np.zeros(1000))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    for target in (file, link, folder / "new.npy"):
        refused(lambda target=target: kiln.npy_save(large, bytes(target)), "File too large")
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert file.read_bytes() == saved(np.ones(3)) and sorted(folder.iterdir()) == [file, link]
    kiln.npy_save(large, bytes(link))
    assert file.read_bytes() == saved(np.zeros(1000))
    assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o640


NAME, USED_NAME = b"dltensor_versioned", b"used_dltensor_versioned"
python = ctypes.pythonapi
python.PyCapsule_New.restype = ctypes.py_object
python.PyCapsule_GetPointer.restype = ctypes.c_void_p


class Exported:
    def __init__(self, tensor):
        self.managed = ctypes.c_void_p(lib.kiln_to_dlpack(tensor))

    def __dlpack__(self, **_):
        return python.PyCapsule_New(self.managed, NAME, None)


def imported(into, array):
    capsule = ctypes.py_object(array.__dlpack__(max_version=(1, 0)))
    tensor = kiln.from_dlpack(into, python.PyCapsule_GetPointer(capsule, NAME))
    python.PyCapsule_SetName(capsule, USED_NAME)
    return tensor


def memory_is_shared():
    for dtype in TYPES:
        array = np.arange(12).astype(dtype).reshape(3, 4)
        view = np.from_dlpack(Exported(kiln.slice(kiln.transpose(upload(array)), 0, 3, END, -2)))
        assert view.dtype == dtype and np.array_equal(view, array.T[3::-2])
        assert imported(scope, array).dtype == dtype

    array = np.arange(12, dtype="f4").reshape(3, 4).copy()
    alive, inner = weakref.ref(array), lib.kiln_scope_create(stream)
    columns = imported(inner, array[::-1, 1::2])
    assign([(columns, apply("neg", columns))])
    assert np.array_equal(np.from_dlpack(Exported(apply("abs", columns))), [[9, 11], [5, 7], [1, 3]])
    assert np.array_equal(array[0], [0, -1, 2, -3])
    del array
    gc.collect()
    assert alive() is not None
    lib.kiln_scope_destroy(inner)
    assert alive() is None

    refused(lambda: imported(scope, np.zeros(2, "c8")), "code 5 with 64 bits")
    refused(lambda: assign([(imported(scope, np.frombuffer(bytes(8))), 1)]), "read-only")


files_are_numpys()
broken_files_are_refused()
a_failed_save_leaves_the_old_file()
if os.environ["KILN_DEVICE"] == "host":
    memory_is_shared()
else:
    cause = "and the scope on cuda:0" if os.environ["KILN_DEVICE"] == "cuda" else "DLPack has no pointers"
    refused(lambda: imported(scope, np.zeros(2)), cause)
if os.environ["KILN_DEVICE"] == "cuda":
    assert kiln.from_dlpack(scope, lib.kiln_to_dlpack(upload(np.array(7)))).read() == 7
