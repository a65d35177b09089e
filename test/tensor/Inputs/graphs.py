"""Seeded random expression graphs against NumPy: graphs.py BUILD FIRST_SEED SEEDS GRAPHS_PER_SEED

Every operation here is exact, so results must be equal. Sums of floats are made exact by rounding their terms
to small whole numbers first. A seed's graphs are assigned in one call, which runs the compiler once. A graph
that is alone may also overlap its target."""

import ctypes
import math
import random
import re
import sys
from typing import NamedTuple

import numpy as np
from binding import (
    BOUNDARIES,
    END,
    EXACT,
    FOLDS,
    TYPES,
    Axes,
    Tensor,
    apply,
    assign,
    convert,
    expect,
    kiln,
    lib,
    promote,
    scope,
    upload,
)
from numpy.lib.stride_tricks import sliding_window_view

LENGTHS = [1, 2, 3, 4, 5, 6, 7, 9, 12, 33, 70]
# Some graphs are large enough for reductions in several chunks.
LONG_LENGTHS = [1, 3, 5, 40, 130, 300, 9000, 40000]
FEW_ELEMENTS, MANY_ELEMENTS = 6000, 300000


class Node(NamedTuple):
    tensor: Tensor
    array: np.ndarray
    text: str


def node(tensor, array, text):
    array = np.asarray(array)
    assert (tensor.dtype, tensor.shape) == (array.dtype, array.shape), (
        text,
        tensor.dtype,
        tensor.shape,
        array,
    )
    return Node(tensor, array, text if len(text) < 2000 else "...")


def applied(name, *operands):
    tensors, arrays, texts = zip(
        *[x if isinstance(x, Node) else (x, x, repr(x)) for x in operands], strict=True
    )
    wanted = expect(name, *arrays)
    return node(apply(name, *tensors), wanted, f"{name}({', '.join(texts)})")


def cast(x, dtype):
    return node(kiln.cast(x.tensor, dtype), convert(x.array, dtype), f"{np.dtype(dtype)}({x.text})")


def small(x):
    """Whole numbers from -3 to 3, whose sums are exact in any order."""
    if x.array.dtype.kind != "f":
        return x
    return cast(applied("fmod", cast(x, "i2"), 4), "f4" if x.array.dtype == "f2" else x.array.dtype)


def without_negative_zero(x):
    return applied("add", x, 0) if x.array.dtype.kind == "f" else x


class Unsuitable(Exception):
    pass


def need(condition):
    if not condition:
        raise Unsuitable


class Generator(random.Random):
    def shape(self):
        lengths = LENGTHS if self.most_elements == FEW_ELEMENTS else LONG_LENGTHS
        while True:
            shape = [self.choice(lengths) for _ in range(self.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5, 8]))]
            if shape and self.random() < 0.02:
                shape[0] = 0
            if math.prod(shape) <= self.most_elements // 3:
                return tuple(shape)

    def dtype(self):
        return self.choice(TYPES + [np.dtype("f4"), np.dtype("i4")] * 4)

    def axis(self, x):
        need(x.array.ndim)
        return self.randrange(-x.array.ndim, x.array.ndim)

    def numbers(self):
        return np.random.default_rng(self.getrandbits(32))

    def memory(self, shape, dtype):
        """With its axes in any order, and sometimes reversed or spaced out."""
        order = list(range(len(shape)))
        if self.random() < 0.3:
            self.shuffle(order)
        steps = [self.choice([1] * 8 + [-1, 2]) for _ in shape]
        stored = [shape[axis] * abs(steps[axis]) for axis in order]
        values = self.numbers().integers(-40, 200, stored) / (8 if dtype.kind == "f" else 1)
        array = np.asarray(values % 2 if dtype.kind == "b" else values).astype(
            "f8" if dtype.kind == "f" else "i8"
        )
        array = array.astype(dtype)
        inverse = [order.index(axis) for axis in range(len(shape))]
        tensor = kiln.permute(upload(array), Axes.of(inverse))
        for axis, step in enumerate(steps):
            tensor = kiln.slice(tensor, axis, END, END, step)
        view = array.transpose(inverse)[(*(slice(None, None, step) for step in steps), ...)]
        return node(
            tensor,
            view,
            f"{dtype}{list(shape)}" + (f"@{order}{steps}" if not view.flags.c_contiguous else ""),
        )

    def leaf(self, shape, dtype=None):
        dtype = dtype or self.dtype()
        kind = self.randrange(14)
        if kind == 0:
            return node(kiln.full_operand(scope, dtype, shape, 3), np.full(shape, 3, dtype), f"full{shape}")
        if kind == 1 and shape:
            axis = self.randrange(len(shape))
            wanted = np.indices(shape)[axis].astype(dtype)
            return node(kiln.coordinates(scope, dtype, shape, axis), wanted, f"coordinates({shape}, {axis})")
        if kind == 2 and len(shape) == 2:
            return node(kiln.eye(scope, dtype, *shape), np.eye(*shape, dtype=dtype), f"eye{shape}")
        if kind == 3:
            stop = 5 - 2 * math.prod(shape)
            tensor = kiln.reshape(kiln.arange_operands(scope, dtype, 5, stop, -2), shape)
            return node(tensor, np.arange(5, stop, -2).astype(dtype).reshape(shape), f"arange{shape}")
        if kind == 4:
            tensor = kiln.reshape(kiln.linspace(scope, dtype, 0.3, 99.5, math.prod(shape)), shape)
            wanted = np.linspace(0.3, 99.5, math.prod(shape), dtype=dtype).reshape(shape)
            return node(tensor, wanted, f"linspace{shape}")
        return self.memory(shape, dtype)

    def partner(self, x):
        """Something that broadcasts against x: often an earlier node, which is then shared."""
        fitting = [y for y in self.history if self.broadcasts(y.array.shape, x.array.shape)]
        if fitting and self.random() < 0.6:
            return self.choice(fitting)
        shape = x.array.shape[self.choice([0, 0, 0, 1]) :]
        return self.leaf(tuple(1 if self.random() < 0.2 else length for length in shape))

    def broadcasts(self, a, b):
        try:
            return math.prod(np.broadcast_shapes(a, b)) <= self.most_elements
        except ValueError:
            return False

    def elementwise(self, x):
        arity = self.choice([1, 2, 2, 2, 3])
        name = self.choice([*EXACT[arity - 1], *["add", "sub", "mul"] * 4 * (arity == 2)])
        need(name not in ("signbit", "copysign"))  # the sign of a NaN is not defined
        operands = [x, self.choice([2, 1.5]) if self.random() < 0.2 else self.partner(x), x][:arity]
        if arity == 3:
            need(isinstance(operands[1], Node))
            operands = [cast(y, x.array.dtype) for y in operands]
        self.shuffle(operands)
        need(name not in ("step", "fdim") or x.array.dtype != bool)
        try:
            result = applied(name, *operands)
        except TypeError:
            raise Unsuitable from None
        return (
            without_negative_zero(result)
            if name in ("min", "max", "fmin", "fmax", "clamp", "fdim")
            else result
        )

    def cast(self, x):
        return cast(x, self.dtype())

    def slice(self, x):
        axis = self.axis(x)
        length = x.array.shape[axis]
        start, stop = (self.choice([None, None, self.randint(-length - 2, length + 2)]) for _ in range(2))
        step = self.choice([1, 1, 1, -1, 2, -3])
        array = x.array[(slice(None),) * (axis % x.array.ndim) + (slice(start, stop, step),)]
        need(array.size or self.random() < 0.1)
        tensor = kiln.slice(
            x.tensor, axis, END if start is None else start, END if stop is None else stop, step
        )
        return node(tensor, array, f"slice({x.text}, {axis}, {start}:{stop}:{step})")

    def index(self, x):
        axis = self.axis(x)
        need(x.array.shape[axis])
        i = self.randrange(-x.array.shape[axis], x.array.shape[axis])
        array = x.array[(slice(None),) * (axis % x.array.ndim) + (i, ...)]
        return node(kiln.index(x.tensor, axis, i), array, f"index({x.text}, {axis}, {i})")

    def flip(self, x):
        axis = self.axis(x)
        return node(kiln.flip(x.tensor, axis), np.flip(x.array, axis), f"flip({x.text}, {axis})")

    def permute(self, x):
        order = self.sample(range(x.array.ndim), x.array.ndim)
        return node(
            kiln.permute(x.tensor, Axes.of(order)), x.array.transpose(order), f"permute({x.text}, {order})"
        )

    def reshape(self, x):
        need(x.array.size)
        shape, left = [], x.array.size
        for _ in range(self.randrange(4)):
            shape.append(self.choice([n for n in range(1, min(left, 80) + 1) if left % n == 0]))
            left //= shape[-1]
        shape.insert(self.randint(0, len(shape)), -1)
        return node(kiln.reshape(x.tensor, shape), x.array.reshape(shape), f"reshape({x.text}, {shape})")

    def broadcast(self, x):
        need(x.array.ndim < 7)
        axis = self.randint(0, x.array.ndim)
        array = np.expand_dims(x.array, axis)
        shape = [self.choice([1, 3, 6]) if length == 1 else length for length in array.shape]
        tensor = kiln.broadcast(kiln.expand_dims(x.tensor, axis), shape)
        return node(tensor, np.broadcast_to(array, shape), f"broadcast({x.text}, {axis}, {shape})")

    def windows(self, x):
        need(x.array.size and 0 < x.array.ndim < 7)
        window = [self.randint(1, min(length, 5)) for length in x.array.shape[-self.randint(1, 2) :]]
        array = sliding_window_view(x.array, window, tuple(range(-len(window), 0)))
        return node(kiln.windows(x.tensor, window), array, f"windows({x.text}, {window})")

    def pad(self, x):
        need(x.array.size and x.array.ndim)
        count, mode = self.randint(1, min(x.array.ndim, 2)), self.randrange(5)
        before, after = ([self.choice([0, 1, 2, 11]) for _ in range(count)] for _ in range(2))
        widths = [(0, 0)] * (x.array.ndim - count) + list(zip(before, after, strict=True))
        text = f"pad({x.text}, {before}, {after}, {mode})"
        if mode == 4:
            return node(
                kiln.pad_with_operand(x.tensor, before, after, 7),
                np.pad(x.array, widths, constant_values=7),
                text,
            )
        return node(kiln.pad(x.tensor, before, after, mode), np.pad(x.array, widths, BOUNDARIES[mode]), text)

    def shift(self, x):
        need(x.array.size)
        axis, offset, mode = self.axis(x), self.choice([-40, -2, -1, -1, 0, 1, 1, 3, 17]), self.randrange(4)
        widths = [(0, 0)] * x.array.ndim
        widths[axis] = (40, 40)
        array = np.pad(x.array, widths, BOUNDARIES[mode]).take(
            np.arange(x.array.shape[axis]) + 40 - offset, axis
        )
        return node(
            kiln.shift(x.tensor, axis, offset, mode), array, f"shift({x.text}, {axis}, {offset}, {mode})"
        )

    def stencil(self, x):
        return applied("add", applied("max", self.shift(x), self.shift(x)), applied("mul", x, 0))

    def concatenate(self, x):
        axis = self.axis(x)
        shape = list(x.array.shape)
        shape[axis] = self.choice([0, 1, 4, 9])
        parts = [x, self.leaf(tuple(shape), x.array.dtype), *[x] * self.randrange(2)]
        self.shuffle(parts)
        handles = (ctypes.c_void_p * len(parts))(*[part.tensor.handle for part in parts])
        array = np.concatenate([part.array for part in parts], axis)
        text = f"concatenate({axis}, {', '.join(part.text for part in parts)})"
        return node(kiln.concatenate_array(axis, handles, len(parts)), array, text)

    def gather(self, x):
        axis = self.axis(x)
        length, along = x.array.shape[axis], self.random() < 0.4
        need(length and x.array.ndim < 8)
        shape = list(x.array.shape) if along else self.choice([[], [5], [2, 3]])
        if along:
            shape[axis] = self.choice([1, 5])
        indices = self.numbers().integers(
            -min(length, 100), min(length, 100), shape, self.choice(["i1", "i4", "i8"])
        )
        text = f"gather({x.text}, {axis}, {shape}, {along})"
        if along:
            return node(
                kiln.gather_along(x.tensor, axis, upload(indices)),
                np.take_along_axis(x.array, indices, axis),
                text,
            )
        return node(kiln.gather(x.tensor, axis, upload(indices)), x.array.take(indices, axis), text)

    def reduce(self, x, keep=None):
        fold, keep = self.choice(FOLDS), self.random() < 0.5 if keep is None else keep
        axes = sorted(self.sample(range(x.array.ndim), min(x.array.ndim, self.choice([1, 1, 1, 2, 8]))))
        need(x.array.size or fold in ("sum", "product", "any", "all"))
        if fold == "mean":
            x = small(cast(x, "f4"))
        elif fold == "product" and x.array.dtype.kind == "f":
            x = applied("where", applied("lt", x, 1), -1.0, cast(applied("eq", x, x), x.array.dtype))
        elif fold == "sum":
            x = small(x)
        if fold.startswith("arg"):
            moved = np.moveaxis(x.array, axes, range(-len(axes), 0))
            array = getattr(np, fold)(moved.reshape(*moved.shape[: x.array.ndim - len(axes)], -1), -1)
            array = np.expand_dims(array, axes) if keep else array
        else:
            array = getattr(np, "prod" if fold == "product" else fold)(x.array, tuple(axes), keepdims=keep)
        tensor = getattr(kiln, f"reduce_{fold}")(x.tensor, Axes.of(axes, keep))
        return without_negative_zero(node(tensor, array, f"{fold}({x.text}, {axes}, {keep})"))

    def normalise(self, x):
        return applied("add", x, self.reduce(x, keep=True))

    def cumsum(self, x):
        x, axis = small(x), self.axis(x)
        return node(kiln.cumsum(x.tensor, axis), np.cumsum(x.array, axis), f"cumsum({x.text}, {axis})")

    def matmul(self, x):
        need(x.array.ndim)
        x = small(x)
        shape = self.choice([(), (), x.array.shape[:-2]]) + (x.array.shape[-1], self.choice(LENGTHS))
        y = small(self.leaf(shape[-2:-1] if self.random() < 0.2 else shape, x.array.dtype))
        array = np.matmul(*promote([x.array, y.array]))
        return without_negative_zero(
            node(kiln.matmul(x.tensor, y.tensor), array, f"matmul({x.text}, {y.text})")
        )

    def convolve(self, x):
        need(x.array.size and 0 < x.array.ndim < 7)
        x = small(cast(x, self.choice(["f4", "f8"]))) if x.array.dtype.kind == "f" else cast(x, "i4")
        window = tuple(self.choice([1, 2, 3, 3, 5]) for _ in range(self.randint(1, min(x.array.ndim, 2))))
        weights, mode, flipped = (
            small(self.memory(window, x.array.dtype)),
            self.randrange(4),
            self.random() < 0.5,
        )
        axes = tuple(range(-len(window), 0))
        widths = [(0, 0)] * (x.array.ndim - len(window)) + [(n // 2, (n - 1) // 2) for n in window]
        patches = sliding_window_view(np.pad(x.array, widths, BOUNDARIES[mode]), window, axes)
        array = (patches * (np.flip(weights.array) if flipped else weights.array)).sum(axes, x.array.dtype)
        tensor = (kiln.convolve if flipped else kiln.correlate)(x.tensor, weights.tensor, mode)
        return without_negative_zero(node(tensor, array, f"convolve({x.text}, {window}, {mode}, {flipped})"))

    def graph(self):
        moves = [self.elementwise] * 10 + [
            self.cast,
            self.slice,
            self.slice,
            self.index,
            self.flip,
            self.permute,
        ]
        moves += [
            self.reshape,
            self.reshape,
            self.broadcast,
            self.windows,
            self.pad,
            self.shift,
            self.stencil,
        ]
        moves += [self.concatenate, self.gather, self.reduce, self.reduce, self.normalise, self.normalise]
        moves += [self.cumsum, self.matmul, self.convolve]
        self.most_elements = MANY_ELEMENTS if self.random() < 0.06 else FEW_ELEMENTS
        self.history = [self.leaf(self.shape())]
        steps = self.randint(3, 9)
        while len(self.history) <= steps:
            try:
                result = self.choice(moves)(self.history[-1])
                need(result.array.size <= self.most_elements)
                self.history.append(result)
            except Unsuitable:
                continue
        return self.history[-1]

    @staticmethod
    def is_writable(x):
        return lib.kiln_tensor_data(x.tensor, None) and not re.search("broadcast|windows", x.text)

    def target(self, value, may_overlap):
        """Memory of any layout, a reshape of it that has no strides, or something that the value reads."""
        own = [x for x in self.history if x.array.shape == value.array.shape and self.is_writable(x)]
        if may_overlap and own and self.random() < 0.7:
            return self.choice(own).tensor
        dtype = self.dtype() if self.random() < 0.2 else value.array.dtype
        if value.array.ndim > 1 and self.random() < 0.2:
            return kiln.reshape(self.memory(value.array.shape[::-1], dtype).tensor, value.array.shape)
        return self.memory(value.array.shape, dtype).tensor


def check_seed(seed, count):
    generator = Generator(seed)
    graphs = [generator.graph() for _ in range(count)]
    targets = [generator.target(graph, count == 1) for graph in graphs]
    assign(zip(targets, [graph.tensor for graph in graphs], strict=True))
    # Reading a target that is not row-major would take a kernel each.
    copies = [kiln.tensor_create(scope, target.dtype, target.shape) for target in targets]
    assign(zip(copies, targets, strict=True))
    failures = 0
    for number, (graph, copy) in enumerate(zip(graphs, copies, strict=True)):
        got, wanted = copy.read(), convert(graph.array, copy.dtype)
        if not np.array_equal(got, wanted, equal_nan=got.dtype.kind == "f"):
            wrong = np.flatnonzero((got != wanted) & ~(np.isnan(got) & np.isnan(wanted)))
            print(
                f"seed {seed}, graph {number}: {graph.text}\n  {len(wrong)} of {got.shape} are wrong,",
                end=" ",
            )
            print(f"at {wrong[:5]}: {got.flat[wrong[:5]]} is not {wanted.flat[wrong[:5]]}")
            failures += 1
    return failures


if __name__ == "__main__":
    first, seeds, count = map(int, sys.argv[2:])
    failures = sum(check_seed(seed, count) for seed in range(first, first + seeds))
    print(f"{seeds * count} graphs, {failures} wrong")
    sys.exit(failures > 0)
