"""Every element-wise operation and cast against NumPy: the types of all, and the values at the edges."""

import itertools
import re
import sys
from pathlib import Path

import numpy as np
from binding import (
    EXACT,
    ROUNDED,
    TYPES,
    KilnError,
    apply,
    convert,
    evaluate,
    expect,
    flushes_subnormals,
    kiln,
    upload,
)

COUNT = 14


def edges(dtype):
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        values = [0, -0.0, 1, -1, 0.5, -2.5, 3.7, 0.1, 300, -4e9, limits.max, np.inf, -np.inf, np.nan]
        return np.array(values).astype(dtype)
    if dtype.kind == "b":
        return np.arange(COUNT) % 2 == 1
    limits = np.iinfo(dtype)
    values = [0, 1, -1, 2, -2, 3, -7, 7, 8, 31, 64, limits.min, limits.max, limits.max - 1]
    return np.array([value % 2**64 for value in values], "u8").astype(dtype)


def operands_of(dtypes):
    """Each operand runs through the edges at its own pace, so every pair meets."""
    first, second = np.divmod(np.arange(COUNT * COUNT), COUNT)
    picks = [first, second, (3 * first + 5 * second + 2) % COUNT]
    return [edges(dtype)[pick] for dtype, pick in zip(dtypes, picks, strict=False)]


def moderate(dtype):
    return np.linspace(-3.3, 9.1, COUNT * COUNT).astype(dtype)


def check_all_are_listed():
    header = Path(sys.argv[1], "include/kiln/tensor.h").read_text()
    declared = set(re.findall(r'KILN_APPLY\d_\("(\w+)"', header))
    assert declared == {name for table in EXACT + ROUNDED for name in table}


def check_types():
    """Needs no kernel, so it can try every combination, with scalars too."""
    samples = [(upload(np.ones(1, dtype)), np.ones(1, dtype)) for dtype in TYPES]
    scalars = [(value, value) for value in (True, 3, -3, 300, 2**63, 2.5)]
    checked = 0
    for arity in (1, 2):
        for name in {**EXACT[arity - 1], **ROUNDED[arity - 1]}:
            for rest in itertools.product(samples + scalars, repeat=arity - 1):
                for sample in samples:
                    tensors, arrays = zip(sample, *rest, strict=True)
                    try:
                        wanted = expect(name, *arrays).dtype
                    except (TypeError, OverflowError):
                        wanted = None
                    try:
                        got = apply(name, *tensors).dtype
                    except KilnError:
                        got = None
                    assert str(got) == str(wanted) or excused(name, arrays), (name, arrays, got, wanted)
                    checked += 1
    return checked


def excused(name, arrays):
    if isinstance(arrays[-1], np.ndarray):
        return False
    # In these cases NumPy first makes the scalar an int64, and fails. Kiln gives the answer.
    if arrays[-1] == 2**63 and (arrays[0].dtype == bool or name in ("and", "or", "xor")):
        return True
    # The references that NumPy lacks do not model how a scalar lifts a bool.
    return name in ("step", "fdim") and arrays[0].dtype == bool


def cases(dtypes):
    """Yields a label, the tensor, the expected array, and whether the two must be equal."""
    for dtype in dtypes:
        arrays = operands_of([dtype] * 3)
        tensors = [upload(array) for array in arrays]
        for arity in (1, 2, 3):
            for name in EXACT[arity - 1]:
                try:
                    wanted = expect(name, *arrays[:arity])
                except TypeError:
                    continue
                if name == "signbit":  # the sign of a NaN is lost on some devices
                    wanted = np.where(np.isnan(arrays[0]), False, wanted)
                    yield (
                        name,
                        apply("and", apply(name, tensors[0]), apply("eq", *[tensors[0]] * 2)),
                        wanted,
                        True,
                    )
                elif dtype.kind == "f" or wanted.dtype.kind != "f":
                    yield f"{name} {dtype}", apply(name, *tensors[:arity]), wanted, True
        for other in TYPES:
            yield f"{dtype} to {other}", kiln.cast(tensors[0], other), convert(arrays[0], other), True
        if dtype.kind != "f":
            yield f"pow {dtype}", apply("pow", *tensors[:2]), expect("pow", *arrays[:2]), True
            continue
        arrays = [moderate(dtype), moderate(dtype)[::-1], moderate(dtype)]
        tensors = [upload(array) for array in arrays]
        for arity in (1, 2, 3):
            for name in ROUNDED[arity - 1]:
                yield f"{name} {dtype}", apply(name, *tensors[:arity]), expect(name, *arrays[:arity]), False


def wide_comparisons():
    arrays = operands_of([np.dtype("i8"), np.dtype("u8"), np.dtype("u1")])
    values = [*arrays, -1, 300, 2**63]
    tensors = [*map(upload, arrays), *values[3:]]
    for name, (i, j) in itertools.product(("lt", "eq"), [(0, 1), (1, 0), (1, 3), (2, 3), (4, 2), (0, 5)]):
        yield (
            f"wide {name} {i} {j}",
            apply(name, tensors[i], tensors[j]),
            expect(name, values[i], values[j]),
            True,
        )


def agrees(got, wanted, exact):
    if flushes_subnormals and got.dtype in ("f4", "f8"):
        wanted = np.where((got == 0) & (abs(wanted) < np.finfo(got.dtype).tiny), got, wanted)
    if exact:
        return np.array_equal(got, wanted, equal_nan=got.dtype.kind == "f")
    # OpenCL allows up to 16 units in the last place. Near a zero of lgamma it promises nothing relative.
    unit = np.finfo(got.dtype).eps * (2 if got.dtype == "f2" else 20)
    return np.allclose(got, wanted, rtol=unit, atol=unit, equal_nan=True)


def main():
    check_all_are_listed()
    combinations = check_types()
    listed = [*cases([np.dtype(name) for name in sys.argv[2:]] or TYPES), *wide_comparisons()]
    failures = 0
    for (label, _, wanted, exact), got in zip(listed, evaluate([case[1] for case in listed]), strict=True):
        if got.dtype != wanted.dtype or not agrees(got, wanted, exact):
            where = np.flatnonzero(
                ~np.isclose(got, wanted, rtol=0 if exact else 1e-3, atol=0, equal_nan=True)
            )[:4]
            print(f"{label}: at {where}, {got.dtype} {got[where]} is not {wanted.dtype} {wanted[where]}")
            failures += 1
    print(f"{combinations} combinations of types; {len(listed)} operations, {failures} wrong")
    return failures


sys.exit(main() > 0)
