"""Cases for each kind of access to memory. Indices come from k, so that no optimiser can do without the memory."""

import itertools
import random

from model import (
    BOOL,
    BOOL_VECTORS,
    F32,
    F64,
    FLOATS,
    I8,
    I16,
    I32,
    I64,
    ODD,
    SCALARS,
    U8,
    U16,
    U32,
    U64,
    U128,
    USUAL,
    VECTORS,
    Case,
    bits_of,
    formula,
    spread,
)

GROUP = 67  # as in cases.h
STORED = [t for t in SCALARS + VECTORS + BOOL_VECTORS if t.is_odd or not t.signed or t.lanes in (7, 64)]

GLOBAL, SHARED, PRIVATE = "($held *)(scratch + i * SCRATCH_BYTES)", "&tile[l]", "&own"
SPACES = {
    "global": GLOBAL,
    "shared": SHARED,
    "private": PRIVATE,
    "any space": f"k & 256 ? {GLOBAL} : k & 512 ? {SHARED} : {PRIVATE}",
}


def in_space(space, name, members, body, a, b, r, size, **options):
    """The case in which m points to a `$held` of the item's own, which has at most that size."""
    address = SPACES[space]
    start = "KILN_SHARED $held tile[GROUP]; " * (SHARED in address) + "$held own; " * (PRIVATE in address)
    return Case(
        f"{name}, {space}",
        f"{start}$held *m = {address}; {body}",
        a,
        b,
        r,
        top=f"typedef {members} $held;",
        shared_bytes=GROUP * size * (SHARED in address),
        **options,
    )


def layouts(t):
    """Each has the array v and two bytes beside it, which no access to it may change."""

    def packed(offset):
        return f"struct __attribute__((packed, aligned(16))) {{ u8 before[{offset}]; {t} v[2]; u8 after; }}"

    return {
        "aligned": f"struct {{ {t} v[2]; u8 after, before[1]; }}",
        "at byte 1": packed(1),
        "volatile": f"struct {{ volatile {t} v[2]; u8 after, before[1]; }}",
        "at byte 2": packed(2),
        "at byte 4": packed(4),
        "at byte 8": packed(8),
    }


def room_for(t):
    return 3 * t.size + 32


def loads_and_stores():
    body = (
        "m->before[sizeof m->before - 1] = k >> 16; m->after = k >> 24; m->v[k & 1] = a; m->v[~k & 1] = b; "
        "r[i] = m->v[k >> 1 & 1]; pb[i] = m->v[1]; pk[i] = m->before[sizeof m->before - 1] << 8 | m->after;"
    )
    for t, layout, space in spread(STORED, list(layouts(U8)), list(SPACES)):
        if layout.startswith("at") and int(layout.split()[-1]) >= t.size:
            continue
        yield in_space(
            space, f"{t}, {layout}", layouts(t)[layout], body, t, t, t, room_for(t), keeps_nans=True
        )
    for t in STORED:
        yield formula("a", t, None, t, keeps_nans=True)


def unaligned():
    """The alignment is not known, or is only that of a lane."""
    for t, space in zip(STORED, itertools.cycle(SPACES)):
        body = (
            "memcpy(m->bytes + k % 16, &a, sizeof a); memcpy(m->bytes + k % 16 + sizeof a, &b, sizeof b); "
            "A x; memcpy(&x, m->bytes + k % 16 + (k >> 4 & 1) * sizeof x, sizeof x); r[i] = x;"
        )
        members = f"struct {{ u8 bytes[{2 * t.size + 16}]; }}"
        yield in_space(space, f"{t}, by memcpy", members, body, t, t, t, room_for(t), keeps_nans=True)
    for t in STORED:
        if t.lanes > 1 and not t.is_bool:
            start, n = f"({t.lane} *)pa + i * {t.size // t.lane.size} + (i < ITEMS - 1)", min(t.lanes, 16)
            gather = ", ".join(f"p[{lane}]" for lane in range(n))
            if n == t.lanes and n & n - 1 == 0:
                yield Case(
                    f"{t}, lane by lane", f"{t.lane} *p = {start}; r[i] = (R){{{gather}}} + b;", t, t, t
                )
                loose = f"typedef {t} $loose __attribute__((aligned({t.lane.size})));"
                yield Case(f"{t}, aligned as a lane", f"r[i] = *($loose *)({start}) + b;", t, t, t, top=loose)
    for word, (length, storage) in itertools.product(
        [U16, U32, U64],
        [(10, "KILN_GLOBAL"), (10, "static const"), (24, "KILN_CONSTANT"), (24, "static const")],
    ):
        top = f"typedef {word} __attribute__((may_alias)) $word; "
        top += f"{storage} ALIGNED_BY_HABIT u8 $bytes[{length}] = {{{', '.join(str(7 * n + 1) for n in range(length))}}};"
        body = f"r[i] = *($word *)($bytes + table[k % {length // word.size} * {word.size}]);"
        yield Case(f"{word} from {length} bytes, {storage}", body, U8, None, word, top=top)


def copies():
    start = "m->v[k & 1] = a; m->v[~k & 1] = b; "
    end = " r[i] = m->v[k >> 1 & 1]; pb[i] = m->v[~k >> 1 & 1];"
    forms = {
        "swap": "A first = m->v[0]; m->v[0] = m->v[1]; m->v[1] = first;",
        "copy to what may be itself": "m->v[k >> 2 & 1] = m->v[k >> 3 & 1];",
    }
    for t, form, space in spread(STORED, list(forms), list(SPACES)):
        body = start + forms[form] + end
        yield in_space(
            space, f"{t}, {form}", layouts(t)["aligned"], body, t, t, t, room_for(t), keeps_nans=True
        )
    for t in STORED:
        body = "A first = pa[i]; pa[i] = pb[i]; pb[i] = first;"
        yield Case(f"{t}, swap between arrays", body, t, t, t, keeps_nans=True)

    block = U8.times(128)
    moves = {
        "memmove up": "memmove(m->bytes + {step}, m->bytes, {size});",
        "memmove down": "memmove(m->bytes, m->bytes + {step}, {size});",
        "memmove either way": "memmove(m->bytes + k % 8 * {step}, m->bytes + k / 8 % 8 * {step}, {size});",
        "memset": "memset(m->bytes + k % 8 * {step}, k >> 8, {size});",
    }
    sizes = ["3", "16", "33", "64", "k / 64 % 65"]
    for form, size, step, space in spread(list(moves), sizes, [1, 4, 8], list(SPACES)):
        body = f"memcpy(m, pa + i, 128); {moves[form].format(step=step, size=size)} memcpy(r + i, m, 128);"
        members = "struct { _Alignas(16) u8 bytes[128]; }"
        yield in_space(space, f"{form}, {size} bytes by {step}", members, body, block, None, block, 128)
    for lane, size in itertools.product([U8, U32, F64], [8, 24, 72, 128]):
        top = f"typedef struct {{ {lane} v[{size // lane.size}]; }} __attribute__((may_alias)) $record;"
        body = "$record *p = (void *)(pa + i), *q = (void *)(pb + i), first = *p; *p = *q; *q = first;"
        yield Case(f"structs of {size} bytes of {lane}, swap", body, block, block, U8, top=top)


def constants():
    """Tables and kernel parameters."""
    marks = ["static const", "KILN_CONSTANT", "KILN_GLOBAL"]
    for t, packed, mark in spread(STORED, [False, True], marks):
        values = random.Random(str(t))
        members = layouts(t)["at byte 1" if packed else "aligned"]
        value = f"{{.v = {{{t.sample(values)}, {t.sample(values)}}}, .after = 2}}"
        name, read = f"{t}{', packed' * packed}", "r[i] = {0}.v[k & 1]; pk[i] = {0}.after;"
        top = f"typedef {members} $held;"
        table = f"{top} {mark} $held $table = {value};"
        yield Case(f"{name}, {mark}", read.format("$table"), U8, None, t, top=table)
        parameter = ("$held", value, room_for(t))
        yield Case(f"{name}, in a parameter", read.format("(*p)"), U8, None, t, top=top, parameter=parameter)
    for t in STORED + [I8, I16]:
        values = random.Random(str(t))
        wide = t.promoted
        yield Case(f"{t}, a parameter", "r[i] = *p;", U8, None, wide, parameter=(t, t.sample(values), t.size))
        table = f"static const {t} $table[] = {{{', '.join(t.sample(values) for _ in range(3))}}};"
        read = f"r[i] = $table[k % 3][k / 3 % {t.lanes}];" if t.lanes else "r[i] = $table[k % 3];"
        yield Case(f"{t}, from an array", read, U8, None, wide.lane, top=table)


def bit_fields():
    fields = [(BOOL, 1), (I8, 3), (U16, 9), (I32, 1), (I32, 17), (U32, 31), (I64, 33), (U64, 63), (U128, 100)]
    forms = ["m->v = a;", "m->v = a; m->v ^= b;", "m->v = a; m->v >>= 1; m->before++;"]
    for (t, width), (lead, packed), form, space in spread(
        fields, [(3, False), (3, True), (29, False), (29, True)], forms, list(SPACES)
    ):
        volatile = "volatile " * (lead == 29 and not packed)
        members = f"struct {'__attribute__((packed)) ' * packed}{{ u32 before : {lead}; {volatile}{t} v : {width}; i32 after : 5; }}"
        members = f"struct {{ {members} fields[2]; }}"
        body = "__auto_type f = m->fields + k % 2; memset(m, 0x5a, sizeof *m); f->before = k >> 4; f->after = k >> 9; "
        body += form.replace("m->", "f->")
        body += " f = m->fields + k / 2 % 2; r[i] = f->v; pk[i] = f->before * 64u + f->after;"
        name = f"{t} : {width} after {lead} bits{', packed' * packed}"
        yield in_space(space, name, members, body, t, t, t, 64)


def wrapped_indices():
    forms = [
        "(u32)a + 40",
        "(u32)a - 40",
        "(u32)a * 3 + (u32)b",
        "(u32)a | 5",
        "(u32)a ^ 64",
        "i + 100",
        "100 - i",
        "3 * i",
    ]
    for t, form in itertools.product([I8, U8, I16, U16, *(t for t in ODD if t.bits < 16)], forms):
        yield formula(f"table[(A)({form})]", t, t, U32)
    for t in [I8, U8, I16]:
        yield Case(f"{t}: a += 40", "a += 40; r[i] = table[a];", t, None, U32)
        parameter = (t, str(t.most - 27), t.size)
        yield Case(
            f"{t}: parameter += 40", "A x = *p; x += 40; r[i] = table[x];", t, None, U32, parameter=parameter
        )
        body = "u32 sum = 0; for (int n = 0; n < (k & 7); n++, a += 50) sum = sum * 3 + table[a]; r[i] = sum;"
        yield Case(f"{t}: a loop's counter", body, t, None, U32)
    for t in [U32, U64]:
        yield formula("table[(u32)(a + 40)]", t, None, U32, defined="(u32)(x + 40) < 1000")
        yield formula("table[(i32)(a - 40)]", t, None, U32, defined="(u32)(x + 40) < 1000")
    yield formula("table[(u32)i + 0xffffff00 < 0x1000 ? (u32)i + 0xffffff00 : 0]", U8, None, U32)


def atomic_updates(t):
    """Statements on the place p, each with the condition under which it has one right result."""
    order = "__ATOMIC_RELAXED"
    # NVIDIA's GPUs flush subnormals in an atomic addition.
    normal = " && ".join(f"!__builtin_issubnormal({x})" for x in ["x", "y", "x + y", "x - y"]) * (t == F32)
    for name in ["add", "sub"] + ["and", "or", "xor", "nand"] * (not t.is_float and not t.signed):
        yield name, f"r[i] = __atomic_fetch_{name}(p, b, {order});", normal
    for name in ["min", "max"]:
        yield name, f"r[i] = __atomic_fetch_{name}(p, b, {order});", "x < y || x > y" if t.is_float else ""
    if not t.signed:
        yield "exchange", "A old; __atomic_exchange(p, &b, &old, __ATOMIC_ACQ_REL); r[i] = old;", ""
        text = f"A old = k & 1 ? a : b; pk[i] = __atomic_compare_exchange(p, &old, &b, 0, {order}, {order}); r[i] = old;"
        yield "compare and exchange", text, "x == x && y == y"
        text = "A old; __atomic_load(p, &old, __ATOMIC_ACQUIRE); __atomic_store(p, &b, __ATOMIC_SEQ_CST); r[i] = old;"
        yield "load and store", text, ""
        yield "_Atomic *=", "r[i] = *(_Atomic(A) *)p *= b;", "x < 1 << 15" * (t == U16)


def atomics():
    for t in USUAL[:8] + FLOATS:
        for name, text, defined in atomic_updates(t):
            yield Case(f"{t}, {name}, beside other items", f"A *p = pa + i; {text}", t, t, t, defined)
            body = f"for (int n = 0; n < 4; n++) m->v[n] = a; A *p = m->v + k / 2 % 4; {text} pa[i] = m->v[k / 8 % 4];"
            members = f"struct {{ _Alignas(8) {t} v[4]; }}"
            for space in ["shared", "any space"] + ["private"] * (name == "add"):
                yield in_space(space, f"{t}, {name}", members, body, t, t, t, 4 * t.size + 4, defined=defined)
        for name in [] if t.is_float else ["add", "xor", "max"]:
            body = f"__atomic_fetch_{name}(r + k % 3, a, __ATOMIC_RELAXED);"
            yield Case(f"{t}, {name}, by all items", body, t, None, t)


def across_barriers():
    for t in [BOOL, U8, I32, F64, ODD[3], FLOATS[0], F32.times(3), bits_of(F64).times(16), BOOL_VECTORS[3]]:
        forms = {
            "a value": "A x = a; if (k & 1) x = b; pa[i] = b; kiln_barrier(); r[i] = x;",
            "an array at a fixed index": "A own[3] = {a, b, a}; own[k % 3] = b; own[k / 3 % 3] = a; kiln_barrier(); r[i] = own[1];",
            "an array at any index": "A own[3] = {a, b, b}; kiln_barrier(); r[i] = own[k % 3];",
        }
        for name, body in forms.items():
            yield Case(f"{t}, {name}", body, t, t, t)
    body = "u32 own[3] = {1, *p, 7}; own[i % 3] += i; kiln_barrier(); r[i] = own[1];"
    yield Case("an array that starts the same in all items", body, U8, None, U32, parameter=(U32, "3", 4))


FAMILIES = [
    loads_and_stores,
    unaligned,
    copies,
    constants,
    bit_fields,
    wrapped_indices,
    atomics,
    across_barriers,
]
