"""The types that the sweep covers, and the form of a case."""

import itertools
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Type:
    lane_name: str
    spelling: str  # of a lane, in C
    bits: int
    signed: bool = False
    fraction_bits: int = 0
    lanes: int = 0  # 0 for a scalar

    def __str__(self):
        return self.lane_name + f"x{self.lanes}" * bool(self.lanes)

    def times(self, lanes):
        return replace(self, lanes=lanes)

    @property
    def lane(self):
        return self.times(0)

    @property
    def is_float(self):
        return self.fraction_bits > 0

    @property
    def is_bool(self):
        return self.spelling == "_Bool"

    @property
    def is_odd(self):
        return "_BitInt" in self.spelling

    @property
    def promoted(self):
        """The type in which C computes with it."""
        return I32 if self.bits < 32 and not (self.lanes or self.is_float or self.is_odd) else self

    @property
    def size(self):
        bits = max(self.lanes, 1) * self.bits
        return -(-bits // 64) * 8 if self.is_odd and bits > 64 else 1 << ((bits + 7) // 8 - 1).bit_length()

    @property
    def least(self):
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def most(self):
        return (1 << self.bits - self.signed) - 1

    def literal(self, number):
        """Of a lane. An integer wraps."""
        if self.is_float:
            return f"(({self.lane}){float(number).hex()})"
        return f"(({self.lane}){number % (1 << self.bits):#x}uwb)"

    def sample(self, random):
        """An initialiser."""
        if self.lanes:
            return "{" + ", ".join(self.lane.sample(random) for _ in range(self.lanes)) + "}"
        if self.is_float:
            return self.literal(random.choice([-0.0, 2**-24, *(random.uniform(-9, 9) for _ in range(6))]))
        return self.literal(random.getrandbits(self.bits))


def integer(bits, signed):
    usual = {8: "char", 16: "short", 32: "int", 64: "long", 128: "__int128"}
    spelling = f"{'signed' if signed else 'unsigned'} {usual.get(bits, f'_BitInt({bits})')}"
    return Type(f"{'i' if signed else 'u'}{bits}", spelling, bits, signed)


def bits_of(type_, signed=False):
    """The integers with its width and lanes."""
    return integer(type_.bits, signed).times(type_.lanes)


BOOL = Type("b1", "_Bool", 1)
I8, U8, I16, U16, I32, U32, I64, U64, I128, U128 = USUAL = [
    integer(bits, signed) for bits in (8, 16, 32, 64, 128) for signed in (True, False)
]
ODD = [integer(bits, False) for bits in (1, 13, 33, 65, 129)] + [
    integer(bits, True) for bits in (2, 7, 24, 48, 100, 200)
]
F16, BF16, F32, F64 = FLOATS = [
    Type("f16", "_Float16", 16, fraction_bits=10),
    Type("bf16", "__bf16", 16, fraction_bits=7),
    Type("f32", "float", 32, fraction_bits=23),
    Type("f64", "double", 64, fraction_bits=52),
]
INTEGERS = [BOOL, *USUAL, *ODD]
SCALARS = INTEGERS + FLOATS

LANE_TYPES = USUAL[:8] + FLOATS
LENGTHS = [2, 3, 4, 8, 16]
VECTORS = [lane.times(lanes) for lane in LANE_TYPES for lanes in LENGTHS]
VECTORS += [
    U8.times(128),
    I16.times(64),
    F32.times(32),
    I8.times(7),
    F32.times(5),
    U32.times(1),
    U128.times(2),
]
BOOL_VECTORS = [BOOL.times(lanes) for lanes in (2, 3, 8, 13, 16, 32, 64, 128)]


@dataclass
class Case:
    """Statements for one work-item. They may use the types A, B and R; the arrays pa, pb, pk and r, at the index i;
    and a, b and k, which start as the item's elements. A name that starts with $ is the case's own."""

    name: str
    body: str
    a: Type
    b: Type | None
    r: Type
    defined: str = ""  # for which lanes x of a and y of b it has one right result
    keeps_nans: bool = False
    top: str = ""  # declarations for the file
    parameter: tuple = ()  # type, initialiser and size of a kernel parameter, which p points to
    shared_bytes: int = 0
    reference: str = ""  # other statements with the same meaning, for the reference
    is_opencl_c: bool = False


def formula(text, a, b, r, **options):
    """The case that stores an expression's value."""
    operands = f"{a}, {b}" if b else f"{a}"
    return Case(f"{operands} -> {r}: {text}", f"r[i] = (R)({text});", a, b, r, **options)


def spread(*choices):
    """A part of the product of the lists, in which each item of the first meets each of the second, while the
    other lists take turns."""
    for (i, first), (j, second) in itertools.product(*map(enumerate, choices[:2])):
        yield (
            first,
            second,
            *(more[(i + j + i // len(more) * n) % len(more)] for n, more in enumerate(choices[2:])),
        )
