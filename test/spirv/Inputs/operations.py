"""Write PREFIX.ll, which applies LLVM's operations and intrinsics to types that SPIR-V lacks, and PREFIX.def,
which names the results. Each family is a function from two 64-bit values to an array of results."""

import re
import sys
from pathlib import Path

FLOAT_BITS = {"half": 16, "float": 32, "double": 64}
PREDICATES = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]
REDUCTIONS = ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]


def shape(type_):
    match = re.fullmatch(r"<(\d+) x (\w+)>", type_)
    return (int(match[1]), match[2]) if match else (0, type_)


def with_lane(type_, lane):
    lanes, _ = shape(type_)
    return f"<{lanes} x {lane}>" if lanes else lane


def lane_bits(type_):
    lane = shape(type_)[1]
    return FLOAT_BITS.get(lane) or int(lane[1:])


def bits(type_):
    return max(shape(type_)[0], 1) * lane_bits(type_)


def is_float(type_):
    return shape(type_)[1] in FLOAT_BITS


def splat(type_, value):
    lanes, lane = shape(type_)
    return f"splat ({lane} {value})" if lanes else str(value)


def suffix(type_):
    lanes, lane = shape(type_)
    return (f"v{lanes}" if lanes else "") + (f"f{FLOAT_BITS[lane]}" if lane in FLOAT_BITS else lane)


class Family:
    def __init__(self):
        self.lines, self.results, self.declarations = [], [], set()

    def let(self, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def resize(self, value, old, new):
        return (
            value if old == new else self.let(f"{'zext' if new > old else 'trunc'} i{old} {value} to i{new}")
        )

    def call(self, result, name, overloads, *args):
        name = ".".join(["@llvm", name, *map(suffix, overloads)])
        self.declarations.add(f"declare {result} {name}({', '.join(type_ for type_, _ in args)})")
        return self.let(f"call {result} {name}({', '.join(f'{type_} {value}' for type_, value in args)})")

    def value(self, type_, first, second):
        """The two inputs in turn, so that their edge values meet at the borders of words."""
        size = bits(type_)
        whole = self.resize(first, 64, size)
        for start in range(64, size, 64):
            word = self.resize(second if start % 128 else first, 64, size)
            whole = self.let(f"or i{size} {whole}, {self.let(f'shl i{size} {word}, {start}')}")
        return self.let(f"bitcast i{size} {whole} to {type_}")

    def operands(self, type_):
        return self.value(type_, "%a", "%b"), self.value(type_, "%b", "%a")

    def keep(self, name, type_, value):
        if is_float(type_):  # the bits of a NaN differ between processors
            is_nan = self.let(f"fcmp uno {type_} {value}, {value}")
            truth = with_lane(type_, "i1")
            value = self.let(f"select {truth} {is_nan}, {type_} {splat(type_, 1.5)}, {type_} {value}")
        size = bits(type_)
        value = self.let(f"bitcast {type_} {value} to i{size}")
        folded = self.resize(value, size, 64)
        for start in range(64, size, 64):
            word = self.resize(self.let(f"lshr i{size} {value}, {start}"), size, 64)
            folded = self.let(f"add i64 {self.let(f'mul i64 {folded}, 1000003')}, {word}")
        place = self.let(f"getelementptr i64, ptr %out, i64 {len(self.results)}")
        self.lines.append(f"store i64 {folded}, ptr {place}")
        self.results.append(f"{name} {type_}")

    def through_memory(self, type_, value):
        """Unaligned, and followed by bytes that must survive."""
        offset = self.let("and i64 %b, 7")
        self.lines.append("call void @llvm.memset.p0.i64(ptr %buffer, i8 90, i64 96, i1 false)")
        self.declarations.add("declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)")
        place = self.let(f"getelementptr i8, ptr %buffer, i64 {offset}")
        self.lines.append(f"store volatile {type_} {value}, ptr {place}, align 1")
        self.keep("load", type_, self.let(f"load volatile {type_}, ptr {place}, align 1"))
        after = self.let(f"getelementptr i8, ptr {place}, i64 {(bits(type_) + 7) // 8}")
        self.keep(f"byte after {type_}:", "i8", self.let(f"load i8, ptr {after}"))


def shift_amount(f, t, y):
    low = f.let(f"and {t} {y}, {splat(t, min(511, 2 ** lane_bits(t) - 1))}")
    return f.let(f"urem {t} {low}, {splat(t, lane_bits(t))}") if lane_bits(t) > 1 else splat(t, 0)


def arithmetic(f, t):
    x, y = f.operands(t)
    for op in ("add", "sub", "mul", "and", "or", "xor"):
        f.keep(op, t, f.let(f"{op} {t} {x}, {y}"))
    amount = shift_amount(f, t, y)
    for op in ("shl", "lshr", "ashr"):
        f.keep(op, t, f.let(f"{op} {t} {x}, {amount}"))
        f.keep(f"constant {op}", t, f.let(f"{op} {t} {x}, {splat(t, lane_bits(t) * 2 // 3)}"))
    truth = with_lane(t, "i1")
    for predicate in PREDICATES:
        f.keep(f"{predicate} of {t}:", truth, f.let(f"icmp {predicate} {t} {x}, {y}"))
    f.keep("select", t, f.let(f"select {truth} {f.let(f'icmp slt {t} {x}, {y}')}, {t} {x}, {t} {amount}"))
    wider = with_lane(t, f"i{lane_bits(t) + 37}")
    f.keep("sext", wider, f.let(f"sext {t} {f.let(f'freeze {t} {x}')} to {wider}"))
    f.through_memory(t, x)


def division(f, t):
    x, y = f.operands(t)
    y = f.let(f"ashr {t} {y}, {shift_amount(f, t, x)}")
    is_unsafe = f.let(f"icmp ult {t} {f.let(f'add {t} {y}, {splat(t, 1)}')}, {splat(t, 2)}")
    y = f.let(f"select {with_lane(t, 'i1')} {is_unsafe}, {t} {splat(t, 3)}, {t} {y}")
    for op in ("udiv", "sdiv", "urem", "srem"):
        f.keep(op, t, f.let(f"{op} {t} {x}, {y}"))


def conversions(f, t):
    x, y = f.operands(t)
    x = f.let(f"ashr {t} {x}, {shift_amount(f, t, y)}")
    for lane in ("float", "double"):
        real = with_lane(t, lane)
        any_real = f.value(real, "%b", "%a")
        for sign in "su":
            converted = f.let(f"{sign}itofp {t} {x} to {real}")
            f.keep(f"{sign}itofp of {t}:", real, converted)
            third = f.let(f"fmul {real} {converted}, {splat(real, 0.375)}")
            for source in (third, any_real):
                f.keep(f"fpto{sign}i of {real}:", t, f.call(t, f"fpto{sign}i.sat", [t, real], (real, source)))


def intrinsics(f, t):
    x, y = f.operands(t)
    amount = shift_amount(f, t, y)
    for name in ("smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"):
        f.keep(name, t, f.call(t, name, [t], (t, x), (t, y)))
    for name in ("sshl.sat", "ushl.sat"):
        f.keep(name, t, f.call(t, name, [t], (t, x), (t, amount)))
    sparse = f.let(f"shl {t} {f.let(f'lshr {t} {x}, {amount}')}, {shift_amount(f, t, x)}")
    for name in ("abs", "ctlz", "cttz"):
        f.keep(name, t, f.call(t, name, [t], (t, sparse), ("i1", "false")))
    for name in ["ctpop", "bitreverse"] + ["bswap"] * (lane_bits(t) % 16 == 0):
        f.keep(name, t, f.call(t, name, [t], (t, x)))
    for name in ("fshl", "fshr"):
        f.keep(name, t, f.call(t, name, [t], (t, x), (t, y), (t, amount)))
    truth = with_lane(t, "i1")
    for name in (f"{sign}{op}.with.overflow" for sign in "su" for op in ("add", "sub", "mul")):
        pair = f.call(f"{{{t}, {truth}}}", name, [t], (t, sparse), (t, f.let(f"ashr {t} {y}, {amount}")))
        f.keep(name, t, f.let(f"extractvalue {{{t}, {truth}}} {pair}, 0"))
        f.keep(f"{name} of {t}:", truth, f.let(f"extractvalue {{{t}, {truth}}} {pair}, 1"))


def lanes(f, t):
    x, y = f.operands(t)
    count, lane = shape(t)
    index = f.let(f"urem i64 %a, {count}")
    picked = f.let(f"extractelement {t} {y}, i64 {index}")
    f.keep("insertelement", t, f.let(f"insertelement {t} {x}, {lane} {picked}, i64 {index}"))
    for length in (4, 7):
        mask = ", ".join(f"i32 {(5 * i + 1) % (2 * count)}" for i in range(length))
        shuffled = f.let(f"shufflevector {t} {x}, {t} {y}, <{length} x i32> <{mask}>")
        f.keep(f"shuffle of {t}:", f"<{length} x {lane}>", shuffled)
    for name in REDUCTIONS:
        f.keep(f"reduce.{name} of {t}:", lane, f.call(lane, f"vector.reduce.{name}", [t], (t, x)))


def floats(f, t):
    x, y = f.operands(t)
    for op in ("fadd", "fsub", "fmul", "fdiv", "frem"):
        f.keep(op, t, f.let(f"{op} {t} {x}, {y}"))
    f.keep("fneg", t, f.let(f"fneg {t} {x}"))
    truth = with_lane(t, "i1")
    for predicate in ("oeq", "one", "olt", "oge", "ord", "ueq", "une", "ugt", "ule", "uno"):
        f.keep(f"{predicate} of {t}:", truth, f.let(f"fcmp {predicate} {t} {x}, {y}"))
    for name in ("fabs", "sqrt", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven"):
        f.keep(name, t, f.call(t, name, [t], (t, x)))
    for name in ["copysign"] + ["minimum", "maximum"] * (lane_bits(t) > 16):
        f.keep(name, t, f.call(t, name, [t], (t, x), (t, y)))
    for classes in (1, 2, 0x204, 0x108, 0x90, 0x20, 0x1C0):
        f.keep(f"class {classes} of {t}:", truth, f.call(truth, "is.fpclass", [t], (t, x), ("i32", classes)))
    for lane in FLOAT_BITS:
        other = with_lane(t, lane)
        if other != t:
            op = "fpext" if lane_bits(other) > lane_bits(t) else "fptrunc"
            f.keep(f"{op} of {t}:", other, f.let(f"{op} {t} {x} to {other}"))
    whole = with_lane(t, "i32")
    small = f.let(f"ashr {whole} {f.value(whole, '%b', '%a')}, {splat(whole, 26)}")
    f.keep("sitofp", t, f.let(f"sitofp {whole} {small} to {t}"))
    if lane_bits(t) > 16:
        f.keep("ldexp", t, f.call(t, "ldexp", [t, whole], (t, x), (whole, small)))
        f.keep("fma", t, f.call(t, "fma", [t], (t, x), (t, y), (t, x)))
    if t in ("float", "double"):  # x86's back end, the reference, cannot take a vector here
        pair = f.call(f"{{{t}, {whole}}}", "frexp", [t, whole], (t, x))
        f.keep("frexp", t, f.let(f"extractvalue {{{t}, {whole}}} {pair}, 0"))
    f.through_memory(t, x)


FAMILIES = {
    "narrow_arithmetic": (arithmetic, ["i1", "i3", "i24", "i33", "i63"]),
    "wide_arithmetic": (arithmetic, ["i65", "i128", "i200"]),
    "vector_arithmetic": (arithmetic, ["<1 x i32>", "<3 x i16>", "<5 x i8>", "<4 x i1>", "<2 x i12>"]),
    "division": (division, ["i3", "i33", "i65", "i128", "i200", "<5 x i16>"]),
    "conversions": (conversions, ["i7", "i32", "i33", "i64", "i100", "i128", "<2 x i16>"]),
    "narrow_intrinsics": (intrinsics, ["i5", "i8", "i16", "i32", "i48", "i64"]),
    "wide_intrinsics": (intrinsics, ["i80", "i128", "<2 x i32>"]),
    "lanes": (lanes, ["<4 x i32>", "<5 x i16>", "<6 x i1>", "<32 x i8>"]),
    "floats": (floats, ["half", "float", "double", "<2 x half>", "<4 x float>", "<5 x float>"]),
}


def main(prefix):
    functions, declarations, rows = [], set(), []
    for name, (write, types) in FAMILIES.items():
        family = Family()
        for type_ in types:
            write(family, type_)
        body = "\n  ".join(["%buffer = alloca [96 x i8]", *family.lines, "ret void"])
        functions.append(f"define void @{name}(ptr %out, i64 %a, i64 %b) {{\n  {body}\n}}")
        declarations |= family.declarations
        rows.append(f"""FAMILY({name}, "{'", "'.join(family.results)}")\n""")
    header = 'target triple = "x86_64-unknown-linux-gnu"'
    Path(f"{prefix}.ll").write_text("\n".join([header, *functions, *sorted(declarations), ""]))
    Path(f"{prefix}.def").write_text("".join(rows))


if __name__ == "__main__":
    main(sys.argv[1])
