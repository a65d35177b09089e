"""Cases for operators, builtins and conversions, alone and in short combinations."""

import itertools
import random

from model import (
    BF16,
    BOOL,
    BOOL_VECTORS,
    F16,
    F32,
    F64,
    FLOATS,
    I32,
    I64,
    INTEGERS,
    LANE_TYPES,
    LENGTHS,
    ODD,
    SCALARS,
    U8,
    U32,
    U64,
    USUAL,
    VECTORS,
    Case,
    bits_of,
    formula,
    integer,
    spread,
)

COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
CHECKED = {"+": "add", "-": "sub", "*": "mul"}


def within(type_, operator, left="x", right="y"):
    """The condition under which an integer operator is defined."""
    wide = type_.promoted.lane
    if operator in ("<<", ">>"):
        count = f"{right} >= 0 && {right} < {wide.bits}"
        positive = f" && {left} >= 0 && {left} <= {wide.literal(wide.most)} >> {right}"
        return count + positive * (operator == "<<" and wide.signed)
    if operator in "/%":
        return f"{right} != 0" + f" && ({left} != {wide.literal(wide.least)} || {right} != -1)" * wide.signed
    if operator not in CHECKED or not wide.signed:
        return ""
    if operator == "*" and wide.bits > 64:
        limit = wide.literal(1 << wide.bits // 2 - 1)
        return " && ".join(f"{value} < {limit} && {value} > -{limit}" for value in (left, right))
    return f"!__builtin_{CHECKED[operator]}_overflow(({wide}){left}, ({wide}){right}, &({wide}){{0}})"


def convertible(source, target, value="x"):
    """The condition under which a conversion is defined."""
    if not source.is_float or target.is_float or target.is_bool:
        return ""
    return f"(double){value} > {target.least - 1}.0 && (double){value} < {target.most + 1}.0" + (
        f" || (double){value} == {target.least}.0"
    )


def truth_of(type_):
    return bits_of(type_, True) if type_.lanes else I32


def is_real_number(value):
    return f"{value} == {value}"


# ---- Operators ----


def integer_operators(t):
    """The sign makes no difference to many operators on vectors, so those take unsigned lanes alone."""
    both_signs = not (t.lanes and t.signed)
    for operator in ["+", "-", "*", "&", "|", "^", "<<"] * both_signs + ["/", "%", ">>"]:
        yield formula(f"a {operator} b", t, t, t.promoted, defined=within(t, operator))
    if both_signs:
        yield formula("-a", t, None, t.promoted, defined=within(t, "-", "0", "x"))
        yield formula("~a", t, None, t.promoted)
    constants = [("/", 7), ("%", 10), (">>", t.bits - 1)] + [("/", 4), ("%", 8)] * t.signed
    constants += [("*", 3), ("<<", t.bits // 2), ("/", t.most)] * (not t.lanes)
    for operator, number in constants:
        if number <= t.most:
            constant = t.literal(number)
            yield formula(f"a {operator} {constant}", t, None, t, defined=within(t, operator, right=constant))
    if not t.lanes:
        for text, operator in {"++a": "+", "--a": "-"}.items():
            yield formula(text, t, None, t, defined=within(t, operator, right="1"))


def float_operators(t):
    for text in ["a + b", "a - b", "a * b", "a / b", "a * b + a"]:
        yield formula(text, t, t, t)
    for text in ["-a", f"a / {t.literal(3)}", f"a * {t.literal(2)}"] + ["++a"] * (not t.lanes):
        yield formula(text, t, None, t)


def operators():
    for number, t in enumerate(SCALARS + VECTORS):
        yield from float_operators(t) if t.is_float else integer_operators(t)
        turn = number % 3
        for operator in COMPARISONS[turn::3] if t.lanes else COMPARISONS:
            yield formula(f"a {operator} b", t, t, truth_of(t))
        logic = ["a && b", "a || b", "!a"]
        for text in logic[turn : turn + 1] if t.lanes else logic:
            yield formula(text, t, t, truth_of(t))
        yield formula("k & 1 ? a : b", t, t, t, keeps_nans=True)
        yield formula("a < b ? a : b", t, t, t)
    for t, text in itertools.product(
        BOOL_VECTORS, ["a & b", "a | b", "a ^ b", "~a", "a == b", "*(k & 1 ? &a : &b)"]
    ):
        yield formula(text, t, t, t)


def mixed_operands():
    """The usual arithmetic conversions."""
    for a, b, operator in spread(FLOATS, SCALARS, ["*", "+", "<", "-", "/"]):
        if {a, b} == {F16, BF16}:
            # Plain clang mistakes one for the other. These values, and their products, are exact in both.
            whole = "fabs(x) < 16 && fabs(y) < 16 && x == (int)x && y == (int)y"
            yield formula("a * b", a, b, F32, defined=whole, reference="r[i] = (float)a * (float)b;")
        elif a != b and b.bits <= 128:
            yield formula(f"a {operator} b", a, b, F64)
    for a, b, operator in spread(ODD, [BOOL, *USUAL[::3]], ["<", "^", ">=", "&"]):
        yield formula(f"a {operator} b", a, b, integer(200, True))


# ---- Builtins ----


def integer_builtins(t):
    def each(name):
        return f"__builtin_elementwise_{name}"

    for name in ["add_sat", "sub_sat", "max"]:
        yield formula(f"{each(name)}(a, b)", t, t, t)
    if t.signed:
        yield formula(f"{each('abs')}(a)", t, None, t, defined=f"x != {t.literal(t.least)}")
    elif t.bits > 1:
        yield formula(f"{each('bitreverse')}(a)", t, None, t)
        width = t.literal(t.bits)
        yield formula(f"a << b % {width} | a >> ({width} - b % {width}) % {width}", t, t, t)
        yield formula("a > b ? a - b : b - a", t, t, t)
    if t.lanes:
        for name in ["min", "max"] if t.signed else ["add", "mul", "and", "or", "xor", "max"]:
            yield formula(f"__builtin_reduce_{name}(a)", t, None, t.lane)
        return
    for name in ["add", "sub"] + ["mul"] * (t.bits <= 128):
        for result in dict.fromkeys([t, I32, U64] if t.bits < 128 else [t]):
            text = f"pk[i] = __builtin_{name}_overflow(a, b, &r[i]);"
            yield Case(f"{t} -> {result}: {name}_overflow", text, t, t, result)
    if t.bits <= 64:
        wide = integer(2 * t.bits, t.signed)
        yield formula(f"({wide.spelling})a * b >> {t.bits}", t, t, t)
        yield formula(f"(({wide.spelling})a + b + 1) >> 1", t, t, t)
    if not t.signed:
        for text in ["popcountg(a)", "clzg(a, -1)", "ctzg(a, -1)"]:
            yield formula(f"__builtin_{text}", t, None, I32)
        if t.bits in (16, 32, 64):
            yield formula(f"__builtin_bswap{t.bits}(a)", t, None, t)


def float_builtins(t):
    """Those that have one right result."""
    for name in ["abs", "floor", "ceil", "trunc", "round", "rint", "sqrt"]:
        yield formula(f"__builtin_elementwise_{name}(a)", t, None, t)
    yield formula("__builtin_elementwise_copysign(a, b)", t, t, t, defined=is_real_number("y"))
    for name in ["min", "max"]:
        yield formula(f"__builtin_elementwise_{name}(a, b)", t, t, t, defined="x < y || x > y")
    if t.bits > 16:
        yield formula("__builtin_elementwise_fma(a, b, a)", t, t, t)
    if not t.lanes:
        for name in ["isnan", "isinf", "isfinite", "isnormal", "issubnormal", "signbit"]:
            defined = is_real_number("x") * (name == "signbit" and t.bits == 16)
            yield formula(f"!__builtin_{name}(a)", t, None, I32, defined=defined)
        for name in ["islessgreater", "isunordered"]:
            yield formula(f"__builtin_{name}(a, b)", t, t, I32)


def exact_math(t):
    """Results that the type can hold."""
    f = "f" * (t == F32)
    most = t.literal(1 << t.fraction_bits)
    yield formula(f"pow{f}(a, b % 16)", USUAL[0], U8, t, defined=f"fabs(pow(x, y % 16)) < {most}")
    yield formula(f"pow{f}(a % 16 * 0.25f, b % 8)", U8, U8, t)
    yield formula(f"pow{f}(1 << a % 4, -(b % 32))", U8, U8, t)
    yield formula(f"pow{f}(10, a % 10)", U8, None, t)
    yield formula(f"exp2{f}(a % 100)", USUAL[0], None, t)
    for name in ["fmod", "remainder", "fdim", "nextafter"]:
        yield formula(f"{name}{f}(a, b)", t, t, t)
    yield formula(f"ldexp{f}(a, b)", t, USUAL[2], t)
    yield formula(f"frexp{f}(a, (int *)pk + i)", t, None, t, defined="isfinite(x)")
    yield formula(f"lround{f}(a)", t, None, I64, defined="fabs(x) < 0x1p62")


def builtins():
    for t in SCALARS[1:] + [t for t in VECTORS if t.lanes in (2, 3, 4) or t.size in (16, 128)]:
        yield from float_builtins(t) if t.is_float else integer_builtins(t)
    for t in (F32, F64):
        yield from exact_math(t)


def lanes():
    for t in VECTORS + BOOL_VECTORS:
        n = t.lanes
        if t.signed:
            continue
        order = random.Random(str(t)).choices(range(2 * n), k=n)
        yield formula(f"a[k % {n}]", t, None, t.lane, keeps_nans=True)
        yield Case(f"{t}: set a lane", f"a[k % {n}] = b; r[i] = a;", t, t.lane, t, keeps_nans=True)
        yield Case(f"{t}: set the last lane", f"a[{n - 1}] = b; r[i] = a;", t, t.lane, t, keeps_nans=True)
        shuffle = f"r[i] = __builtin_shufflevector(a, b, {', '.join(map(str, order))});"
        yield Case(f"{t}: shuffle", shuffle, t, t, t, keeps_nans=True)
        if not t.is_bool:
            yield formula("(R)a", t.lane, None, t, keeps_nans=True)
        if not t.is_bool and n in (4, 8, 16):
            yield Case(f"{t}: halves", "a.odd = b.hi; r[i] = a;", t, t, t, keeps_nans=True)


# ---- Conversions ----


def conversion(source, target):
    text = "__builtin_convertvector(a, R)" if source.lanes else "(R)a"
    case = formula(text, source, None, target, defined=convertible(source, target))
    if {source.lane, target.lane} == {F16, BF16}:  # plain clang mistakes one for the other
        wide = F32.times(source.lanes)
        through = (
            f"__builtin_convertvector(__builtin_convertvector(a, {wide}), R)" if source.lanes else "(float)a"
        )
        case.reference = f"r[i] = {through};"
    if source.bits > 128 and target in (F16, BF16, F32):  # plain clang misses that it overflows
        size = "(R)(u128)__builtin_elementwise_min(a < 0 ? -(u201)a : (u201)a, (u201)(u128)-1)"
        case.reference = f"r[i] = a < 0 ? -{size} : {size};"
    return case


def conversions():
    for source, target in itertools.permutations(SCALARS, 2):
        yield conversion(source, target)
    for source, target, *lengths in spread(
        [BOOL, *LANE_TYPES], [BOOL, *LANE_TYPES], LENGTHS[::2], LENGTHS[1::2]
    ):
        if source != target:
            yield from (conversion(source.times(n), target.times(n)) for n in lengths)


def reinterpretations():
    def is_full(t):
        return not t.signed and t.bits * max(t.lanes, 1) == 8 * t.size

    full = [t for t in SCALARS + VECTORS + BOOL_VECTORS if is_full(t)]
    for source, target in itertools.permutations(full, 2):
        if source.size == target.size and (source.size <= 8 or source.is_float != target.is_float):
            yield formula("__builtin_bit_cast(R, a)", source, None, target, keeps_nans=True)
    # An optimiser takes these for operations on floats, which need not keep the bits of a NaN. The comparison
    # keeps it from loading them as integers.
    for lane, n in itertools.product(FLOATS, [0, 2, 4]):
        t = lane.times(n)
        word = bits_of(t)
        x, y = (f"__builtin_bit_cast({word}, {name})" for name in "ab")
        sign, rest = word.literal(1 << t.bits - 1), word.literal(word.most >> 1)
        forms = {
            "clear": f"{x} & {rest}",
            "flip": f"{x} ^ {sign}",
            "set": f"{x} | {sign}",
            "read": f"{x} >> {t.bits - 1}",
            "copy": f"{x} & {rest} | {y} & {sign}",
        }
        for verb, text in forms.items():
            body = f"r[i] = __builtin_bit_cast(R, ({word})({text})); pk[i] = (a < b){'[0]' * bool(n)};"
            yield Case(f"{t}: {verb} the sign bit", body, t, t, t, keeps_nans=True)


# ---- Combinations ----

CONDITIONS = ["a < b", "a > 0 && b > 2", "a == b || k & 1", "(a < 0) != (b < 0)", "k & 4", "!(a >= b)"]
USES = ["{} ? -1 : 0", "{} ? 1 : 0", "{} ? 0 : -1", "{} ? (R)1 : (R)0", "{} ? -2 : 3"]


def conditions():
    for r, condition in itertools.product(SCALARS, CONDITIONS):
        yield formula(USES[0].format(f"({condition})"), I32, I32, r)
    for r, use, condition, a in spread(SCALARS, USES[1:], CONDITIONS, [F32, U8, I64, F16, F64, *ODD[:2]]):
        yield formula(use.format(f"({condition})"), a, a, r)
    for a, r, n in spread([U8, USUAL[2], I32, F16, F32, F64], [BOOL, *LANE_TYPES], LENGTHS):
        yield formula("__builtin_convertvector(a < b & b != 0, R)", a.times(n), a.times(n), r.times(n))
    for a, n in itertools.product([U8, F32], [8, 16]):
        text = f"__builtin_bit_cast(R, __builtin_convertvector(a < b, {BOOL.times(n)}))"
        yield formula(text, a.times(n), a.times(n), integer(n, False))


def chain(seed):
    """A few steps that are defined for all values, each in another type."""
    pick = random.Random(seed).choice
    first, second = pick(INTEGERS), pick(INTEGERS)
    text, t = "a", first
    for _ in range(pick([2, 3])):
        t = pick(INTEGERS + USUAL * 2)
        wraps = U32 if t.promoted != t else bits_of(t)
        other = pick(["b", "b", "k", t.literal(pick([1, 40, t.most, t.least, -1, 0xFF]))])
        text = pick(
            [
                *(f"({wraps})({t}){text} {operator} ({wraps})({t}){other}" for operator in "+-*&|^"),
                f"({t}){text} >> {pick(range(t.bits))}",
                f"({wraps}){text} << {pick(range(t.bits))}",
                f"({t}){text} {pick(COMPARISONS)} ({t}){other}",
                f"__builtin_elementwise_{pick(['min', 'max'])}(({t.promoted})({t}){text}, ({t.promoted})({t}){other})",
                f"({t}){text} {pick('/%')} {pick([3, 8, 255])}",
            ]
        )
        text = f"({t})({text})"
    return formula(text, first, second, pick(SCALARS + [F32, F64, I32, I64]))


def chains():
    yield from map(chain, range(400))
    for t, through in itertools.product(FLOATS, [BOOL, *ODD[:1], *USUAL[:8]]):
        yield formula(f"({through})a", t, None, t, defined=convertible(t, through))


def opencl_c():
    """OpenCL C takes a shift's count modulo the width, and lets a division by zero give any value."""
    for lane, n in itertools.product(USUAL[:8], [0, 4]):
        t = lane.times(n)
        width = t.promoted.bits
        for operator in "/%":
            zero = f"(R){t.literal(0)}"
            body = f"R q = a {operator} b; r[i] = b == {zero} ? {zero} : q;"
            reference = (
                f"R q = a {operator} (b == {zero} ? (R){t.literal(1)} : b); r[i] = b == {zero} ? {zero} : q;"
            )
            defined = f"y == 0 || {within(t, operator)}"
            yield Case(
                f"{t}: a {operator} b, or 0", body, t, t, t, defined, reference=reference, is_opencl_c=True
            )
        reference = f"r[i] = a >> (b & {t.literal(width - 1)});"
        yield Case(f"{t}: a >> b", "r[i] = a >> b;", t, t, t, reference=reference, is_opencl_c=True)


FAMILIES = [
    operators,
    mixed_operands,
    builtins,
    lanes,
    conversions,
    reinterpretations,
    conditions,
    chains,
    opencl_c,
]
