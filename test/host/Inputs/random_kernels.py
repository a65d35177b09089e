"""Writes random kernels for random_main.c. Each depends on its seed and size alone, and has one right result.

The kernels are free of races and undefined behaviour: arithmetic wraps, indices are in range wherever they
are used, each work-item writes only places of its own, barriers stand only where the group agrees,
and sub-group operations only where their members do.
"""

import random

INTEGERS = ["int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t"]
FLOATS = ["float", "double"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
REQUIRED_SIZES = [
    (64, 1, 1),
    (16, 4, 1),
    (8, 2, 2),
    (24, 2, 1),
    (4, 4, 1),
    (33, 1, 1),
    (128, 1, 1),
    (16, 8, 1),
]
WARP_SIZES = [(32, 1, 1), (64, 1, 1), (32, 2, 2), (96, 1, 1), (16, 4, 1)]
WARP_TYPES = ["int32_t", "uint32_t", "int64_t", "uint64_t", *FLOATS]


class Place:
    """What a statement may do where it stands."""

    def __init__(self, depth=0, together=True, may_jump=False, counters=(), members=""):
        self.depth = depth
        self.together = together  # every work-item that has not returned passes here
        self.may_jump = may_jump  # break and continue are allowed
        self.counters = counters  # (name, is uniform) of the loops around
        self.members = members  # the lanes that pass here together: a mask, "" for all, or None if unknown

    def inside(self, **changes):
        members = self.members if changes.get("together") else None
        return Place(**{**vars(self), "depth": self.depth + 1, "members": members, **changes})


class Kernel:
    def __init__(self, seed, size, warps, host_only):
        self.host_only = host_only
        self.seed = seed
        self.random = random.Random(seed)
        pick = self.random.choice
        usual = ["int32_t", "uint32_t", "float"]
        self.types = [pick(usual), pick(INTEGERS + FLOATS), pick(usual + INTEGERS + FLOATS)]
        self.variables = [(f"v{i}", kind) for i, kind in enumerate(self.types)]
        self.has_barriers = self.chance(0.4)
        self.has_warps = self.chance(warps / 100)
        self.sees_group = self.has_barriers or self.has_warps or self.chance(0.3)
        self.required = pick(WARP_SIZES if self.has_warps else REQUIRED_SIZES) if self.chance(0.25) else None
        self.is_hint = False  # of that size
        self.array = (pick(self.types), pick([3, 5, 8, 40])) if self.chance(0.35) else None
        self.shared_type = pick(self.types)
        self.id_type = pick(["int", "int", "unsigned", "size_t", "long"])
        self.budget = self.random.randint(1 + size // 4, size)
        self.names = 0

    def chance(self, probability):
        return self.random.random() < probability

    def one_of(self, *makers):
        return self.random.choice(makers)()

    def small(self, limit=9):
        return self.random.randint(0, limit)

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    # ---- Expressions ----

    def uniform(self, place):
        """An int from 0 to 255 that is the same in the whole group."""
        choices = ["a", "b", "u", str(self.small(40)), "gy", "in->as_uint8_t[u]"]
        return self.random.choice(choices + [name for name, same in place.counters if same])

    def uniform_number(self, kind, place):
        return self.random.choice([self.uniform(place), f"in->as_{kind}[{self.uniform(place)}]"])

    def linear(self, place):
        """An index below 2,048 with a pattern that the stride analysis looks for."""
        x = self.random.choice(["x", "x", "i", "lx"] if self.sees_group else ["x", "x", "i"])
        u = self.uniform(place)
        period = self.random.choice([4, 16, 32, 64])
        counter = self.random.choice(place.counters)[0] if place.counters else "y"
        forms = [
            x,
            f"{x} + {u}",
            f"{x} + {counter}",
            f"y * a + {x}",
            f"{x} * {self.random.randint(2, 5)} + {self.small(3)}",
            f"900 - {x}",
            f"900 - 2 * (int)x + {u}",
            f"(uint8_t)({x} + {u})",
            f"(int8_t)({x} + {u}) + 128",
            f"(uint16_t)({x} - {u}) % 2048",
            f"({x} + {u}) & {period - 1}",
            f"{x} & ~{period - 1}",
            f"{x} ^ {u}",
            f"{x} ^ {1 << self.small(5)}",
            f"{x} | {period}",
            f"{x} % ({u} + 1)",
            f"{x} / ({u} + 1)",
            f"{x} >> {self.small(6)}",
            f"{x} * 4 / 2",
            f"({x} > {u} ? {u} : {x})",
            f"({x} < {u} ? {x} + 7 : {x} - {u})",
            f"x * ({u} & 3)",
            f"{x} / ({u} + 1) % (b % 5 + 1) * 260 + {x} % ({u} + 1)",
            f"((int)x - {u}) / (a + 1) / (b % 3 * 2 - 3) + 600",
            f"((int)x - {u}) % (a + 1) + 256",
            f"((size_t){x} + {u}) {self.random.choice('/%')} (b + 1)",
            f"((long)x - {u}) {self.random.choice('/%')} (a + 1) + 256",
            f"(int)({x} * ({u} * 0.01f))",
            f"__builtin_abs((int){x} - {u})",
            f"({x} < {u} ? {x} : 900 - {x})",
            f"in->as_uint8_t[{x} / ({u} + 1)] * 4 + {x} % ({u} + 1)",
        ]
        if self.has_warps:
            forms += [
                "lane",
                "lane + w",
                "w",
                f"({x} & 31) + w",
                f"{x} / 32 * 3 + {x} % 32",
                f"({x} + 64) >> 5",
            ]
        return f"({self.random.choice(forms)})"

    def index(self, place, size):
        return self.one_of(
            lambda: f"{self.linear(place)} % {size}",
            lambda: f"{self.uniform(place)} % {size}",
            lambda: f"{self.value('uint32_t', place, 1)} % {size}",
        )

    def load(self, kind, place):
        array, u = f"in->as_{kind}", self.uniform(place)
        return self.one_of(
            lambda: f"{array}[{self.linear(place)}]",
            lambda: f"{array}[{self.linear(place)}]",
            lambda: f"{array}[{self.index(place, 2048)}]",
            lambda: self.run(array, place),
            lambda: self.look_up(kind, place),
            # The lanes that skip these loads hold addresses far outside the array.
            lambda: f"(x >= {u} ? {array}[(unsigned)x - {u}] : 3)",
            lambda: f"({self.bits()} < 2048 ? {array}[{self.bits()}] : 5)",
        )

    def look_up(self, kind, place):
        length = self.random.choice([3, 8, 9, 16, 31, 32, 33])
        values = ", ".join(str(self.small(100)) for _ in range(length))
        return f"({{ static const {kind} table[] = {{{values}}}; table[{self.index(place, length)}]; }})"

    def run(self, array, place):
        """Neighbouring elements, at a place of each work-item's own."""
        start = self.one_of(
            lambda: self.index(place, 2048),
            lambda: self.linear(place),
            lambda: f"x * ({self.uniform(place)} & 7)",
        )
        offsets = self.random.sample(range(4), self.random.randint(2, 4))
        terms = " - ".join(f"(int8_t)to_integer(p[{k}]) * {k + 1}" for k in offsets)
        return f"({{ const __auto_type p = {array} + {start}; {terms}; }})"

    def bits(self):
        return f"(uint32_t){self.convert('uint32_t', *self.variables[1])}"

    def convert(self, kind, text, source):
        if source in FLOATS and kind in INTEGERS:
            return f"({kind})to_integer({text})"
        return f"({kind})({text})"

    def leaf(self, kind, place):
        makers = [
            lambda: self.convert(kind, *self.random.choice(self.variables)),
            lambda: self.convert(kind, *self.random.choice(self.variables)),
            lambda: f"({kind}){self.linear(place)}",
            lambda: f"({kind}){self.uniform(place)}",
            lambda: f"({kind}){self.load(kind, place)}",
        ]
        if self.array:
            element, size = self.array
            makers.append(lambda: self.convert(kind, f"own[{self.index(place, size)}]", element))
        return self.one_of(*makers)

    def value(self, kind, place, depth=0):
        if self.chance(0.35 + 0.35 * depth):
            return self.leaf(kind, place)
        a, b = (self.value(kind, place, depth + 1) for _ in range(2))
        if self.chance(0.15):
            return f"({self.condition(place, depth + 1)} ? {a} : {b})"
        if kind in FLOATS:
            suffix = "f" if kind == "float" else ""
            forms = [f"{a} {operator} {b}" for operator in "+-*/"]
            forms += [f"sqrt{suffix}(fabs{suffix}({a}))", f"floor{suffix}({a})"]
        else:
            wide = "uint64_t" if "64" in kind else "uint32_t"
            forms = [f"({wide}){a} {operator} ({wide}){b}" for operator in "+-*&|^+-"]
            forms += [f"({wide}){a} << ({b} & 7)", f"{a} >> ({b} & 7)", f"{a} / {self.random.randint(2, 9)}"]
            forms += [f"{name}_{kind}({a}, {b})" for name in ("quotient", "remainder")]
            forms += [f"quotient_{kind}({a}, ({kind}){self.uniform_number(kind, place)})"]
            forms += [f"__builtin_popcount({a})", f"overflows({a}, {b})"]
        return f"({kind})({self.random.choice(forms)})"

    def uniform_condition(self, place):
        return f"({self.uniform(place)} {self.random.choice(COMPARISONS)} {self.uniform(place)})"

    def tree_condition(self, place):
        sides = [self.random.choice(["lx", "local", "(int)lx + gy - 2"]), f"{self.uniform(place)} % 40"]
        self.random.shuffle(sides)
        return f"({sides[0]} {self.random.choice(COMPARISONS)} {sides[1]})"

    def condition(self, place, depth=0):
        compare, kind = self.random.choice(COMPARISONS), self.random.choice(self.types)
        makers = [
            lambda: f"({self.linear(place)} {compare} {self.uniform(place)})",
            lambda: f"(x {compare} {self.uniform(place)})",
            lambda: f"({self.value(kind, place, depth + 1)} {compare} {self.value(kind, place, depth + 1)})",
            lambda: f"({self.value('uint32_t', place, depth + 1)} & {1 << self.small(3)})",
            lambda: self.uniform_condition(place),
        ]
        if self.has_barriers:
            makers += [lambda: self.tree_condition(place)] * 2
        if depth < 2:
            logic = self.random.choice(["&&", "||"])
            makers.append(
                lambda: f"({self.condition(place, depth + 1)} {logic} {self.condition(place, depth + 1)})"
            )
        return self.one_of(*makers)

    # ---- Statements ----

    def assign(self, place):
        name, kind = self.random.choice(self.variables)
        if self.chance(0.2):
            return f"{name} = ({kind}){self.uniform(place)};"
        combine = "+" if kind in FLOATS else "^"
        old = f"{name} {combine} " if self.chance(0.6) else ""
        return f"{name} = ({kind})({old}{self.value(kind, place)});"

    def move_index(self, place):
        u = self.uniform(place)
        return self.random.choice([f"if (i < 140) i += {u};", f"i = x + ({u} & 63);", "i = x;"])

    def move_uniform(self, place):
        return f"u = (u * 5 + {self.uniform(place)}) & 255;"

    def store(self, place):
        """Each form has a part of the output to itself, in which no two work-items meet."""
        kind = self.random.choice(self.types)
        step = self.random.randint(2, 4)
        forms = {
            "rising": ["item"],
            "falling": ["ITEMS - 1 - item"],
            "shuffled": ["item * 77 % ITEMS"],
            "runs": [f"item * 77 % ITEMS * 4 + {k}" for k in self.random.sample(range(4), step)],
            f"by{step}": [
                f"item * {step} + {k}" for k in self.random.sample(range(step), self.small(step - 1) + 1)
            ],
        }
        part = self.random.choice(list(forms))
        targets = [f"out->as_{kind}.{part}[{index}]" for index in forms[part]]
        if self.chance(0.25):
            return f"v0 = {self.convert(self.types[0], targets[0], kind)};"
        return " ".join(f"{target} = {self.value(kind, place, len(targets) > 1)};" for target in targets)

    def store_either(self, place):
        """Both sides of a branch store to the same places, perhaps around a load of one."""
        kind = self.random.choice(self.types)
        targets = [
            f"out->as_{kind}.{part}"
            for part in ["rising[item]", "falling[ITEMS - 1 - item]", "by2[item * 2]"]
        ]
        targets = self.random.sample(targets, self.random.randint(1, 3))

        def side():
            lines = [f"{target} = {self.value(kind, place, 1)};" for target in targets[self.chance(0.2) :]]
            read = f"v0 = {self.convert(self.types[0], self.random.choice(targets), kind)};"
            lines.insert(self.small(len(lines)), read * self.chance(0.3))
            return " ".join(lines)

        return f"if ({self.condition(place)}) {{ {side()} }} else {{ {side()} }}"

    def atomic(self, place):
        operation = f"&out->counts[{self.index(place, 16)}], {self.value('uint32_t', place, 1)}"
        return f"__atomic_fetch_add({operation}, __ATOMIC_RELAXED);"

    def short_vector(self, place):
        operation = f"in->as_quad[{self.linear(place)} % 512] * {self.value('uint32_t', place, 1)}"
        return self.random.choice(
            [
                f"out->quads[item] += {operation};",
                f"{{ quad q = in->as_quad[{self.index(place, 2048)}]; out->quads[item] = (quad){{q.z, q.x ^ q.y, q.x, item}}; }}",
                f"out->quads[item][{self.index(place, 4)}] ^= pack(({operation}).yw) >> 7;",
            ]
        )

    def private(self, place):
        kind, size = self.array
        value = self.value(kind, place)
        return self.one_of(
            lambda: f"own[{self.index(place, size)}] = {value};",
            lambda: f"own[{self.index(place, size)}] = {value};",
            lambda: f"*({self.condition(place, 1)} ? own + 1 : own + {self.index(place, size)}) = {value};",
            lambda: (
                f"for (int e = 1, end = {self.random.choice([size, f'{self.uniform(place)} % {size}'])}; e < end; e++)\n"
                f"own[e] = ({kind})(own[e - 1] / 2 + own[e] / 4 + {value} / 8);"
            ),
            lambda: f"memcpy(own, in->as_{kind} + {self.linear(place)}, 3 * sizeof *own);",
        )

    def read_own(self, place, tile, element):
        """LLVM has every work-item do the one's load from a constant place, while they write the array.

        The simulator takes that for a race."""
        (name, kind), owner = self.random.choice(self.variables), self.small(255)
        parts = [
            f"if (local == {owner}) own = {tile}[{owner}];",
            f"{tile}[local] = {self.value(element, place, 1)};",
        ]
        self.random.shuffle(parts)
        return (
            f"{{ {element} own = 0; {' '.join(parts)}\nkiln_barrier();\n"
            f"if (local == {owner}) {name} = {self.convert(kind, 'own', element)}; }}"
        )

    def exchange(self, place):
        if self.host_only and self.chance(0.2):
            return self.read_own(place, "tile", self.shared_type)
        name, kind = self.random.choice(self.variables)
        guard = f"if ({self.condition(place, 1)}) " if self.chance(0.4) else ""
        own = self.random.choice(["local", "local", "255 - local", "local ^ 3"])
        source = self.random.choice(
            [self.index(place, 256), f"local ^ ({self.uniform(place)} & 31)", f"local + {self.small()}"]
        )
        return (
            f"{guard}tile[{own}] = {self.value(self.shared_type, place)};\nkiln_barrier();\n"
            f"{name} = {self.convert(kind, f'tile[{source}]', self.shared_type)};\nkiln_barrier();"
        )

    def tree(self, place):
        name, half = self.fresh("half"), f"{1 << self.small(7)}"
        first = self.random.choice([half, f"{self.uniform(place)} / 2"])
        return (
            f"for (int {name} = {first}; {name} > 0; {name} /= 2) {{\n"
            f"if (local < {name}) tile[local] = tile[local] / 2 + tile[local + {name}] / 2;\nkiln_barrier(); }}\n"
            f"v1 = {self.convert(self.types[1], 'tile[local / 2]', self.shared_type)};\nkiln_barrier();"
        )

    def count(self, place):
        guard = f"if ({self.condition(place, 1)}) " if self.chance(0.5) else ""
        operation = f"&bins[{self.index(place, 256)}], {self.value('uint32_t', place, 1)}"
        return (
            f"{guard}__atomic_fetch_add({operation}, __ATOMIC_RELAXED);\nkiln_barrier();\n"
            f"v0 = {self.convert(self.types[0], 'bins[local]', 'uint32_t')};\nkiln_barrier();"
        )

    def walk(self, place):
        """A loop along memory of each work-item's own, which may read what an earlier turn wrote."""
        (name, kind), k = self.random.choice(self.variables), self.fresh("k")
        along = self.random.choice([k, k, f"8 - {k}"])
        element = f"in->as_{kind}[x * ({self.uniform(place)} & 7) + {along}]"
        body = f"{name} = ({kind})({name} / 2 + {element} / 4);"
        for _ in range(self.random.choice([0, 0, 1, 2, 3])):
            own = f"out->as_{kind}.rows[item * 13 + {along} + {self.small(4)}]"
            write, read = f" {own} = {name};", f" {name} = ({kind})({name} / 2 + {own} / 4);"
            body += self.random.choice([write, write, read])
        return f"for (int {k} = 0, end = {self.uniform(place)} % 10; {k} < end; {k}++) {{ {body} }}"

    def grid_stride(self, place):
        name, kind = self.fresh("g"), self.random.choice([self.id_type, "int"])
        inner = place.inside(together=False, may_jump=True, counters=(*place.counters, (name, False)))
        return (
            f"for ({kind} {name} = x, end = 2 * {self.uniform(place)}; {name} < end; {name} += kiln_global_size(0)) {{\n"
            f"v0 = ({self.types[0]})(v0 / 2 + in->as_uint8_t[{name}]);\n{self.block(inner)} }}"
        )

    def share(self, place):
        if self.chance(0.7):
            return self.shared_range(place)
        return f"if (x < {self.uniform(place)}) {{ {self.shared_range(place, True)} }} else {{ {self.shared_range(place, True)} }}"

    def shared_range(self, place, is_entered=False):
        """Neighbours share out a range, so that they leave the loop only near its end."""
        name, kind = self.fresh("s"), self.random.choice([self.id_type, "int", "unsigned"])
        inner = place.inside(together=False, counters=(*place.counters, (name, False)))
        start, step = (
            self.random.choice(["x", "x", "i", f"x + {self.small()}"]),
            self.random.choice([64, 100, "(a + 50)", "kiln_local_size(0)"]),
        )
        body = self.block(inner) if self.chance(0.4) else ""
        start, end = ("lx", 1100) if is_entered else (start, f"2 * {self.uniform(place)}")
        return (
            f"for ({kind} {name} = {start}, end = {end}; {name} < end; {name} += {step}) {{\n"
            f"v0 = ({self.types[0]})(v0 / 2 + in->as_uint8_t[{name} + y]);\n{body} }}"
        )

    def uneven(self, place):
        """A loop without effects, in which a few work-items stay far longer than their neighbours."""
        state, turns = self.fresh("state"), self.fresh("turns")
        inner = place.inside(together=False, counters=(*place.counters, (turns, False)))
        leave = f"if ({self.condition(inner, 1)} && {state} % 5 == 0) break;" * self.chance(0.5)
        (name, kind), odds = self.random.choice(self.variables), self.random.choice([3, 9, 40])
        return (
            f"{{ uint32_t {state} = {self.value('uint32_t', place, 1)} + item; int {turns} = 0;\n"
            f"for (; {turns} < 200 && ({state} >> 8) % {odds}; {turns}++) {{\n{state} = {state} * 1664525 + 1013904223;\n"
            f"{leave} {name} = ({kind})({name} / 2 + in->as_{kind}[{state} >> 24] / 4); }}\n"
            f"v0 = ({self.types[0]})(v0 / 2 + {turns}); }}"
        )

    def product(self, place):
        """A loop that loads the same vectors in every row."""
        (name, kind), k = self.random.choice(self.variables), self.fresh("k")
        column = self.random.choice([f"{k} * a + x", f"x + {k}", f"{k} + (x > b ? b : x)"])
        return (
            f"for (int {k} = 0, end = {self.uniform(place)} % 12; {k} < end; {k}++)\n"
            f"{name} = ({kind})({name} / 2 + in->as_{kind}[{column}] / 4 + in->as_uint8_t[y * 7 + {k}] / 8);"
        )

    def branch(self, place):
        uniform = self.chance(0.3)
        inner = place.inside(together=place.together and uniform)
        condition = self.uniform_condition(place) if uniform else self.condition(place)
        otherwise = f" else {self.block(inner)}" if self.chance(0.5) else ""
        return f"if ({condition}) {self.block(inner)}{otherwise}"

    def switch(self, place):
        inner = place.inside(together=False, may_jump=False)
        cases = "".join(
            f"case {k}: {self.statement(inner)}{' break;' * self.chance(0.6)}\n"
            for k in self.random.sample(range(5), 2)
        )
        return f"switch ({self.index(place, 5)}) {{\n{cases}default: {self.assign(inner)}\n}}"

    def loop(self, place):
        name, uniform, may_jump = self.fresh("k"), self.chance(0.5), self.chance(0.6)
        count = f"{self.uniform(place)} % 5" if uniform else f"{self.value('uint32_t', place, 1)} % 6"
        inner = place.inside(
            together=place.together and uniform and not may_jump,
            may_jump=may_jump,
            counters=(*place.counters, (name, uniform and not may_jump)),
        )
        loop = f"for (int end = {count}; {name} < end; {name}++) {self.block(inner)}"
        return f"{{ int {name} = 0;\n{loop}\nv0 = ({self.types[0]})(v0 / 2 + {name}); }}"

    def leap(self, place):
        """A jump out of the statements inside."""
        end, inner = self.fresh("label"), place.inside(together=False)
        body = self.loop(inner).replace("{\n", f"{{\nif ({self.condition(inner)}) goto {end};\n")
        return f"{body}\n{self.assign(inner)}\n{end}:;"

    def tangle(self, place):
        """Irreducible flow: jumps among a few labels, so that loops overlap and have several entries."""
        labels, fuel = [self.fresh("label") for _ in range(self.random.randint(2, 4))], self.fresh("fuel")
        uniform = self.chance(0.3)
        inner = place.inside(together=place.together and uniform)
        condition = self.uniform_condition if uniform else self.condition
        lines = [f"int {fuel} = 6; if ({condition(inner)}) goto {self.random.choice(labels[1:])};"]
        for label in labels:
            again = f"v0 = v0 / 2 + 9; if (({fuel}-- > 0) & ({'u' if uniform else 'v0'} > 20)) goto {label};"
            lines.append(f"{label}:; {again * self.chance(0.4)} {self.statement(inner)}")
            targets = self.random.choices(labels, k=self.small(2)) + labels[:1] * (label == labels[-1])
            lines += [f"if ({fuel}-- > 0 && {condition(inner)}) goto {target};" for target in targets]
        return "{ " + "\n".join(lines) + " }"

    def switch_into_loop(self, place):
        """Irreducible too, as in Duff's device."""
        fuel, inner = self.fresh("fuel"), place.inside(together=False, may_jump=True)
        first, *others = (f"case {k}:;" for k in self.random.sample(range(4), 3))
        body = "\n".join(f"{label} {self.statement(inner)}" for label in ["", *others])
        loop = f"do {{ {body} }} while ({fuel}-- > 0 && {self.condition(inner)});"
        return f"{{ int {fuel} = 3; switch ({self.index(place, 4)}) {{ {first} {loop} }} }}"

    def jump(self, place):
        action = self.random.choice(["break", "continue"]) if place.may_jump else "goto finish"
        return f"if ({self.condition(place)}) {{ {self.assign(place)} {action}; }}"

    # ---- Sub-groups ----

    def among(self, place, name, *arguments):
        if place.members:
            return f"kiln_subgroup_{name}_masked({place.members}, {', '.join(arguments)})"
        return f"kiln_subgroup_{name}({', '.join(arguments)})"

    def fold_name(self, kind):
        """The sign of a least or greatest zero is not fixed."""
        operator = "add" if kind in FLOATS else self.random.choice(["add", "min", "max"])
        return f"{self.random.choice(['reduce', 'reduce', 'scan_inclusive', 'scan_exclusive'])}_{operator}"

    def shuffle(self, kind, place):
        """A lane that has returned has no value to give."""
        n = self.one_of(
            lambda: str(self.small(33)), lambda: f"{self.uniform(place)} % 36", lambda: self.index(place, 36)
        )
        name, source = self.random.choice(
            [
                ("shuffle", "n"),
                ("shuffle_xor", "lane ^ n"),
                ("shuffle_up", "lane - n"),
                ("shuffle_down", "lane + n"),
            ]
        )
        return (
            f"({{ unsigned n = {n}, here = {self.among(place, 'ballot', '1')}; "
            f"{kind} moved = {self.among(place, name, self.value(kind, place, 1), 'n')}; "
            f"({source}) > 31 || here >> ({source}) & 1 ? moved : 1; }})"
        )

    def warp_operation(self, place):
        (name, result), kind = self.random.choice(self.variables), self.random.choice(WARP_TYPES)
        word = self.random.choice(WARP_TYPES[:4])
        operation, kind = self.one_of(
            lambda: (self.among(place, self.fold_name(kind), self.value(kind, place, 1)), kind),
            lambda: (self.shuffle(kind, place), kind),
            lambda: (
                self.among(place, self.random.choice(["ballot", "any", "all"]), self.condition(place, 1)),
                word,
            ),
            lambda: (
                self.among(
                    place,
                    f"match_{self.random.choice(['any', 'all'])}",
                    f"({self.value(word, place, 1)} & 6)",
                ),
                word,
            ),
        )
        return f"{name} = ({result})({name} / 2 + {self.convert(result, operation, kind)} / 4);"

    def move_warp(self, place):
        """Sets w, which is from 0 to 255, and the same in the whole sub-group."""
        value = self.one_of(
            lambda: f"kiln_subgroup_ballot({self.condition(place, 1)}) * 0x9e3779b9 >> 24",
            lambda: f"kiln_subgroup_reduce_max({self.value('uint32_t', place, 1)})",
            lambda: f"in->as_uint8_t[w + {self.uniform(place)}]",
        )
        return f"w = ({value}) & 255;"

    def warp_exchange(self, place):
        name, kind = self.random.choice(self.variables)
        wait = (
            f"kiln_subgroup_barrier_masked({place.members});" if place.members else "kiln_subgroup_barrier();"
        )
        source = f"(lane + {self.index(place, 32)}) % 32"
        return (
            f"{{ unsigned here = {self.among(place, 'ballot', '1')}, source = {source};\n"
            f"posts[lane] = {self.value('uint32_t', place, 1)}; {wait}\n"
            f"if (here >> source & 1) {name} = ({kind})posts[source];\n{wait} }}"
        )

    def warp_branch(self, place):
        inner = place.inside(members=place.members, together=False, may_jump=False)
        if self.chance(0.5):
            name = self.fresh("k")
            return f"for (int {name} = 0, end = w % 4; {name} < end; {name}++) {self.block(inner)}"
        edge = self.random.choice([31, 32, 63, 64])
        condition = self.random.choice(
            [
                f"w > {self.uniform(place)}",
                f"warp % 2 == {self.small(1)}",
                f"32 * warp + lane {'>' if edge % 2 else '<'} {edge}",
            ]
        )
        return f"if ({condition}) {self.block(inner)}" + f" else {self.block(inner)}" * self.chance(0.4)

    def mask_branch(self, place):
        mask, chosen = self.fresh("mask"), self.fresh("chosen")
        inner = place.inside(members=mask, together=False, may_jump=False)
        vote = self.random.choice(["ballot", "ballot", "match_any"])
        return (
            f"{{ int {chosen} = {self.condition(place, 1)} != 0; unsigned {mask} = {self.among(place, vote, chosen)};\n"
            f"{f'if ({chosen}) ' * (vote == 'ballot')}{self.block(inner)} }}"
        )

    def group_fold(self, place):
        """The order of a group's floating sum depends on the device."""
        (name, result), kind = self.random.choice(self.variables), self.random.choice(WARP_TYPES[:4])
        return f"{name} = ({result})kiln_group_{self.fold_name(kind)}({self.value(kind, place, 1)});"

    def statement(self, place):
        self.budget -= 1
        makers = [self.assign] * 4 + [self.store] * 2 + [self.store_either, self.move_index, self.jump]
        makers += [self.random.choice([self.atomic, self.short_vector, self.assign]), self.walk, self.product]
        makers += [self.jump] * 3 * place.may_jump + [self.private] * 3 * bool(self.array)
        if place.together:
            makers += [self.move_uniform] + [
                self.exchange,
                self.random.choice([self.tree, self.count]),
                lambda _: "kiln_barrier();",
            ] * 3 * self.has_barriers
            makers += [self.group_fold] * self.has_barriers
        if self.has_warps and place.members is not None:
            makers += (
                [self.warp_operation] * 8 + [self.warp_exchange] + [self.move_warp] * 2 * (not place.members)
            )
            makers += [self.warp_branch, self.mask_branch] * 5 * (self.budget > 0 and place.depth < 4)
        if self.budget > 0 and place.depth < 4:
            makers += [self.branch] * 5 + [self.loop] * 5 + [self.switch, self.tangle]
            makers.append(self.random.choice([self.leap, self.switch_into_loop]))
            makers += [self.share, self.uneven]
            makers += [self.grid_stride] * 2 * (not place.counters)
        return self.random.choice(makers)(place)

    def block(self, place):
        return "{\n" + "\n".join(self.statement(place) for _ in range(self.random.randint(1, 2))) + "\n}"

    def declarations(self):
        cuda_style = self.sees_group and self.chance(0.3)
        x = "kiln_group_id(0) * kiln_local_size(0) + kiln_local_id(0)" if cuda_style else "kiln_global_id(0)"
        lines = [f"START({self.id_type}, {x});"]
        lines += [f"{kind} {name} = in->as_{kind}[item];" for name, kind in self.variables]
        if self.array:
            lines.append(f"{self.array[0]} own[{self.array[1]}] = {{{self.small(1)}}};")
        if self.has_warps:
            lines.append("START_WARP();")
        if self.has_barriers:
            lines.append(f"START_TILE({self.shared_type});")
        return lines

    def openings(self):
        lines = [f"if (x >= {self.random.choice(['a', 'b'])}) return;"] * self.chance(0.4)
        if self.chance(0.25):
            lines.append(self.one_of(lambda: self.uneven(Place()), lambda: self.product(Place())))
        return lines

    def endings(self):
        """Nothing that follows the update could notice if it is put off."""
        lines = [
            f"out->as_{kind}.results[{i}][item] = {name};" for i, (name, kind) in enumerate(self.variables)
        ]
        if self.chance(0.2):
            kind, operation = (
                self.random.choice(WARP_TYPES[:4]),
                self.random.choice(["add", "or", "xor", "min", "max"]),
            )
            target = f"&out->as_{kind}.tallies[{self.index(Place(), 2048)}]"
            lines.append(f"kiln_atomic_{operation}({target}, {self.value(kind, Place(), 1)});")
        return lines

    def text(self):
        lines = self.declarations() + self.openings()
        while self.budget > 0:
            lines.append(self.statement(Place()))
        body = "\n".join([*lines, "finish:;", *self.endings()])
        attribute = "KILN_WORK_GROUP_SIZE_HINT" if self.is_hint else "KILN_REQD_WORK_GROUP_SIZE"
        size = "{}({}, {}, {}) ".format(attribute, *self.required) if self.required else ""
        return f"KILN_KERNEL {size}void seed{self.seed}(PARAMETERS) {{\n{body}\n}}\n"


def program(kernels):
    rows = "".join(
        "    ROW({}, {:d}, {:d}, {}, {}, {}),\n".format(
            k.seed, k.has_warps, k.is_hint, *(k.required or (0, 0, 0))
        )
        for k in kernels
    )
    texts = "\n".join(kernel.text() for kernel in kernels)
    return f'#include "random.h"\n\n{texts}\nconst struct row rows[] = {{\n{rows}    {{0}},\n}};\n'
