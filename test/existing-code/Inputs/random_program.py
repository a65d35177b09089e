"""Seeded random C programs, free of undefined behaviour.

A program is a function from a number and two blocks of memory to a checksum. It keeps one state struct in each
block and a third on its stack, so in a kernel its pointers range over global, shared and private memory.
Expressions have no side effects, and each statement is a line that can be deleted."""

import random
from dataclasses import dataclass, field

STATE_BYTES = 512

PRELUDE = """\
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
typedef unsigned __int128 uint128_t;
typedef __int128 int128_t;
#define FOLD(sum, x) ((sum) = (sum) * 0x100000001b3 + ((sum) >> 37) + (uint64_t)(x))
#define DIVIDE(name, T, op) static inline T name##_##T(T x, T y) { return y == 0 || y == (T)-1 ? x : x op y; }
#define ROTATE(T) static inline T rotate_##T(T x, unsigned n) { \\
    n %= 8 * sizeof x; return x << n | x >> (-n % (8 * sizeof x)); }
#define HELPERS(bits) ROTATE(uint##bits##_t) DIVIDE(div, int##bits##_t, /) DIVIDE(div, uint##bits##_t, /) \\
    DIVIDE(mod, int##bits##_t, %) DIVIDE(mod, uint##bits##_t, %)
HELPERS(8) HELPERS(16) HELPERS(32) HELPERS(64) HELPERS(128)
static inline int32_t to_int(double x) { return x > -2e9 && x < 2e9 ? (int32_t)x : 7; }
typedef uint32_t __attribute__((may_alias)) word;
/* The counts depend on n, or unrolled copies of these loops would be most of each kernel. */
#define EACH_WORD(i) for (size_t i = 0; i < 3 * words + (n == 5); i++)
static void fill(void *const *states, size_t words, uint64_t n) {
    uint64_t bits = n;
    EACH_WORD(i) {
        bits = bits * 6364136223846793005 + 1442695040888963407;
        ((word *)states[i % 3])[i / 3 % words] = (int32_t)(bits >> 16) >> (bits >> 59);
    }
}
static uint64_t checksum(void *const *states, const void *mask, size_t words, uint64_t n) {
    uint64_t sum = 0;
    EACH_WORD(i) FOLD(sum, ((word *)states[i % 3])[i / 3 % words] & ((const word *)mask)[i / 3 % words]);
    return sum;
}
"""

WIDTHS = [8, 8, 16, 16, 32, 32, 32, 32, 64, 64]


@dataclass
class Record:
    name: str
    members: list = field(default_factory=list)  # of (name, type, array length or 0, bit-field width or 0)
    is_union: bool = False
    packed: bool = False

    def __str__(self):
        return f"{'union' if self.is_union else 'struct'} {self.name}"

    def definition(self):
        members = "".join(
            f" {type_} {name}{f'[{length}]' * bool(length)}{f' : {width}' * bool(width)};"
            for name, type_, length, width in self.members
        )
        return f"{self} {{{members} }}{' __attribute__((packed))' * self.packed};"


@dataclass
class Place:
    """An lvalue. An array's index is left as {}, to be filled in for each use."""

    text: str
    type: object
    lengths: tuple = ()
    addressable: bool = True
    writable: bool = True


def places_in(place):
    """The place itself, and everything inside it."""
    yield place
    if isinstance(place.type, Record):
        for name, type_, length, width in place.type.members:
            plain = place.addressable and not (width or place.type.is_union or place.type.packed)
            text = f"{place.text}.{name}" + "[{}]" * bool(length)
            yield from places_in(
                Place(text, type_, place.lengths + (length,) * bool(length), plain, place.writable)
            )


def width_of(type_):
    return int(type_.strip("uint_"))


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.prefix = f"p{seed}"
        self.lines, self.records, self.functions = [], [], []
        self.tables, self.scope, self.counters = [], [], []
        self.names, self.state = 0, None

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def integer_type(self):
        width = 128 if self.chance(0.03) else self.random.choice(WIDTHS)
        return f"{self.random.choice(['', 'u'])}int{width}_t"

    def literal(self):
        bit = 1 << self.random.randrange(64)
        value = self.random.choice(
            [0, 1, self.random.randrange(40), bit, bit - 1, self.random.randrange(2 * bit)]
        )
        return f"{value}{'ull' * (value >= 2**31)}" if self.chance(0.8) or value >= 2**31 else f"(-{value})"

    # ---- Types and tables ----

    def add_struct(self, count):
        record = Record(self.fresh(f"{self.prefix}_s"), packed=self.chance(0.15))
        for i in range(count):
            if self.records and self.chance(0.2):
                member = (self.random.choice(self.records), 0, 0)
            elif self.chance(0.25):
                member = (self.random.choice(["int32_t", "uint32_t"]), 0, self.random.randint(1, 31))
            else:
                member = (self.integer_type(), self.random.choice([0, 0, 0, 2, 3]), 0)
            record.members.append((f"m{i}", *member))
        self.records.append(record)

    def add_union(self):
        """Each member fills it, so any may be read after any other was written."""
        widths = self.random.sample([8, 16, 32, 64], 2)
        members = [(f"u{width}", f"uint{width}_t", 64 // width, 0) for width in widths]
        self.records.append(Record(self.fresh(f"{self.prefix}_u"), members, is_union=True))

    def initializer(self, type_, length=0, make=None):
        if length:
            return "{" + ", ".join(self.initializer(type_, 0, make) for _ in range(length)) + "}"
        if not isinstance(type_, Record):
            return make() if make else self.literal()
        members = type_.members[:1] if type_.is_union else type_.members
        return "{" + ", ".join(self.initializer(inner, count, make) for _, inner, count, _ in members) + "}"

    def add_table(self):
        name, length = self.fresh(f"{self.prefix}_t"), self.random.randint(2, 5)
        type_ = self.random.choice([self.integer_type(), *self.records])
        qualifier = self.random.choice(["const ", ""])
        self.lines.append(f"static {qualifier}{type_} {name}[] = {self.initializer(type_, length)};")
        self.tables += places_in(Place(name + "[{}]", type_, (length,), False, False))
        if self.chance(0.4):
            pointers = ", ".join(f"{name} + {self.random.randrange(length)}" for _ in range(3))
            self.lines.append(f"static const {type_} *{qualifier}{name}_at[] = {{{pointers}}};")
            self.tables += places_in(Place(f"(*{name}_at[{{}}])", type_, (3,), False, False))

    # ---- Expressions ----

    def use(self, place, depth=0):
        return place.text.format(*(self.index(length, depth) for length in place.lengths))

    def index(self, length, depth):
        if self.counters and self.chance(0.5):
            return f"{self.random.choice(self.counters)} % {length}"
        if depth > 0 and self.chance(0.5):
            return f"(uint32_t){self.expression(depth - 1)} % {length}"
        return self.random.randrange(length)

    def pick(self, wanted, depth=1):
        return self.use(self.random.choice([place for place in self.scope if wanted(place)]), depth)

    def target(self, type_=None):
        return self.pick(lambda p: p.writable and (p.type == type_ if type_ else isinstance(p.type, str)))

    def pointer(self, outlives_function=False):
        """To an int32_t. The states outlive every function."""
        if self.chance(0.25):
            return f"({self.expression(1)} ? {self.pointer(outlives_function)} : {self.pointer(outlives_function)})"
        start = ("(*s)", "(*t)", "(*s->link)") if outlives_function else ""
        return "&" + self.pick(lambda p: p.type == "int32_t" and p.addressable and p.text.startswith(start))

    def expression(self, depth):
        if depth <= 0 or self.chance(0.15):
            return (
                self.literal() if self.chance(0.15) else self.pick(lambda p: isinstance(p.type, str), depth)
            )
        type_ = self.integer_type()
        width = width_of(type_)
        unsigned = f"uint{max(width, 32)}_t"
        choice = self.random.choice
        form = choice(
            [
                *(f"({type_})(({unsigned}){{x}} {op} ({unsigned}){{y}})" for op in "++--**"),
                *(f"({{x}} {op} {{y}})" for op in "&|^^"),
                f"((int16_t){{x}} {choice('+-*')} (int16_t){{y}})",
                f"(({type_}){{x}} {choice(['<', '<=', '==', '!=', '>'])} ({type_}){{y}})",
                f"({{x}} {choice(['&&', '||'])} {{y}})",
                f"({choice('~!')}{{x}})",
                f"(({type_}){{x}} >> ({{y}} & {width - 1}))",
                f"(({unsigned}){{x}} << ({{y}} & {width - 1}))",
                f"(({type_}){{x}} {choice('/%')} {self.random.randint(1, 300)})",
                f"{choice(['div', 'mod'])}_{type_}({{x}}, {{y}})",
                f"rotate_uint{width}_t({{x}}, {{y}})",
                "({x} ? {y} : {z})",
                f"(({type_}){{x}} < ({type_}){{y}} ? {{x}} : {{y}})",
                f"__builtin_{choice(['popcountll', 'parity', 'ffs', 'bswap16', 'bswap32', 'bswap64'])}({{x}})",
                f"__builtin_{choice(['clzll', 'ctzll'])}((uint64_t){{x}} | 1ull << {self.random.randrange(64)})",
                f"to_int(({choice(['float', 'double'])})(int32_t){{x}} {choice('+*/')} ((uint8_t){{y}} + 0.5f))",
            ]
        )
        return form.format(**{name: self.expression(depth - 1) for name in "xyz" if f"{{{name}}}" in form})

    # ---- Statements ----

    def emit(self, text):
        self.lines.append(text)

    def argument(self, type_):
        return self.pick(lambda p: p.type == type_) if isinstance(type_, Record) else self.expression(1)

    def assign(self, _depth):
        self.emit(f"{self.target()} {self.random.choice(['=', '=', '^=', '^=', '|='])} {self.expression(2)};")

    def copy(self, _depth):
        """Through a temporary, because C forbids assigning between objects that overlap in part."""
        record = self.random.choice(self.records)
        self.emit(f"{{ {record} copy = {self.argument(record)}; {self.target(record)} = copy; }}")

    def repoint(self, _depth):
        holder = self.random.choice(["q", "q", "s->link", "t->link"])
        self.emit(f"{holder} = {self.pointer(holder != 'q')};")

    def swap_states(self, _depth):
        self.emit(f"if ({self.expression(1)}) {{ {self.state} *other = s; s = t; t = other; }}")

    def bytes(self, _depth):
        size = self.random.choice([self.random.randint(1, 8), f"(uint8_t){self.expression(1)} % 9"])
        to, source = (f"{self.random.choice('st')}->bytes + {self.index(5, 1)}" for _ in range(2))
        self.emit(
            self.random.choice(
                [
                    f"memmove({to}, {source}, {size});",
                    f"memset({to}, {self.expression(1)}, {size});",
                    f"{{ uint64_t word = 0; memcpy(&word, {source}, {size}); {self.target()} ^= word; }}",
                    f"{{ uint64_t word = {self.expression(1)}; memcpy({to}, &word, {size}); }}",
                    f"{self.target()} ^= memcmp({to}, {source}, {size}) < 0;",
                ]
            )
        )

    def checked(self, _depth):
        type_, op = (
            f"{self.random.choice(['', 'u'])}int{self.random.choice(WIDTHS)}_t",
            self.random.choice(["add", "sub", "mul"]),
        )
        test = f"__builtin_{op}_overflow(({type_}){self.expression(1)}, ({type_}){self.expression(1)}, &r)"
        self.emit(f"{{ {type_} r; int over = {test}; {self.target()} ^= over ? 1 : r; }}")

    def call(self, depth):
        if not self.functions or len(self.counters) > 1:
            return self.assign(depth)
        name, result, params = self.random.choice(self.functions)
        twins = [other for other, *signature in self.functions if signature == [result, params]]
        if len(twins) > 1:
            name = f"({self.expression(1)} ? {twins[0]} : {twins[-1]})"
        states = self.random.choice(["s, t", "t, s", "s, s"])
        arguments = "".join(f", {self.argument(type_)}" for type_ in params)
        target = self.target(result if isinstance(result, Record) else None)
        return self.emit(f"{{ {result} r = {name}({states}, {self.pointer()}{arguments}); {target} = r; }}")

    def branch(self, depth):
        self.emit(f"if ({self.expression(2)}) {{")
        self.block(depth - 1)
        if self.chance(0.5):
            self.emit("} else {")
            self.block(depth - 1)
        self.emit("}")

    def loop(self, depth):
        counter = self.fresh("i")
        bound = self.random.choice([self.random.randint(1, 5), f"(uint8_t){self.expression(1)} % 6"])
        self.emit(
            f"for ({self.random.choice(['int', 'uint8_t', 'size_t'])} {counter} = 0; {counter} < {bound}; {counter}++) {{"
        )
        self.counters.append(counter)
        self.scope.append(Place(counter, "int32_t", (), False, False))
        if self.chance(0.3):
            self.emit(
                f"if ({self.expression(1)} & 1) {self.random.choice(['break', 'continue', 'goto end'])};"
            )
        self.block(depth - 1)
        self.scope.pop()
        self.counters.pop()
        self.emit("}")

    def switch(self, depth):
        self.emit(f"switch ((int){self.expression(1)} & {self.random.choice([3, 7, 15])}) {{")
        for label in [*(f"case {n}" for n in self.random.sample(range(8), 3)), "default"]:
            self.emit(f"{label}:;")
            if self.chance(0.7):
                self.statement(depth - 2)
            if self.chance(0.6):
                self.emit("break;")
        self.emit("}")

    def tangle(self, depth):
        """Irreducible flow: jumps among a few labels, so that loops overlap and have several entries."""
        labels = [self.fresh("label") for _ in range(self.random.randint(2, 4))]
        self.emit(f"if ({self.expression(1)} & 1) goto {self.random.choice(labels[1:])};")
        for label in labels:
            self.emit(f"{label}:;")
            if self.chance(0.4):  # a block that branches to itself
                self.emit(f"*q = *q / 2 + 9; if ((fuel-- > 0) & *q) goto {label};")
            self.statement(depth - 2)
            for target in self.random.choices(labels, k=self.random.randint(0, 2)):
                self.emit(f"if (fuel-- > 0 && {self.expression(1)} & 2) goto {target};")
        self.emit(f"if (fuel-- > 0 && {self.expression(1)}) goto {labels[0]};")

    def switch_into_loop(self, depth):
        """Irreducible too, as in Duff's device."""
        first, *others = (f"case {n}:;" for n in self.random.sample(range(4), 3))
        self.emit(f"switch ((int){self.expression(1)} & 3) {{ {first} do {{")
        for label in ["", *others]:
            self.emit(label)
            self.statement(depth - 2)
        self.emit(f"}} while (fuel-- > 0 && {self.expression(1)}); }}")

    def statement(self, depth):
        simple = [self.assign] * 6 + [self.call] * 3
        simple += [self.copy, self.repoint, self.repoint, self.swap_states, self.bytes, self.checked]
        nested = (
            [self.branch] * 3 + [self.loop] * 4 + [self.switch, self.switch_into_loop] + [self.tangle] * 2
        )
        self.random.choice(simple + nested * (depth > 0))(depth)

    def block(self, depth):
        for _ in range(self.random.randint(1, 2)):
            self.statement(depth)

    # ---- Functions ----

    def signature(self):
        if self.functions and self.chance(0.4):
            return self.functions[-1][1:]
        types = [
            self.random.choice([self.integer_type(), *self.records]) for _ in range(self.random.randint(1, 3))
        ]
        return types[0], types[1:]

    def add_function(self, statements):
        name = self.fresh(f"{self.prefix}_f")
        result, params = self.signature()
        listed = "".join(f", {type_} a{i}" for i, type_ in enumerate(params))
        self.emit(f"static {result} {name}({self.state} *s, {self.state} *t, int32_t *q{listed}) {{")
        roots = [Place("(*q)", "int32_t"), Place("(*s->link)", "int32_t")]
        roots += [Place(f"(*{state})", self.state) for state in "st"]
        roots += [Place(f"a{i}", type_) for i, type_ in enumerate(params)]
        self.scope = [place for root in roots for place in places_in(root)] + self.tables
        self.emit("int fuel = 7;")
        for type_ in ("int32_t", self.random.choice([self.integer_type(), *self.records])):
            local, length = self.fresh("v"), self.random.choice([0, 0, 3]) * isinstance(type_, str)
            value = self.initializer(type_, length, lambda: self.expression(0))
            self.emit(f"{type_} {local}{f'[{length}]' * bool(length)} = {value};")
            self.scope += places_in(Place(local + "[{}]" * bool(length), type_, (length,) * bool(length)))
        for _ in range(statements):
            self.statement(2)
        if self.functions:
            self.call(0)
        self.emit(f"end: return {self.argument(result)};\n}}")
        self.functions.append((name, result, params))

    def add_state(self):
        members = [("x", "int32_t", 0, 0), ("y", "int32_t", 3, 0), ("bytes", "uint8_t", 12, 0)]
        members += [(f"r{i}", record, 0, 0) for i, record in enumerate(self.records)]
        self.state = Record(f"{self.prefix}_state", members)
        self.lines += [record.definition() for record in self.records]
        self.emit(self.state.definition().replace(" };", " int32_t *link; };"))
        self.emit(f'_Static_assert(sizeof({self.state}) <= {STATE_BYTES}, "");')

    def add_entry(self):
        name, _, params = self.functions[-1]
        words = f"sizeof({self.state}) / 4"
        ones = self.initializer(self.state, 0, lambda: "-1")
        self.emit(
            f"static const {self.state} {self.prefix}_mask = {ones}; /* leaves out padding and the link */"
        )
        self.emit(f"static uint64_t {self.prefix}(uint64_t n, void *global, void *shared) {{")
        self.emit(f"{self.state} local, *g = global, *h = shared;")
        self.emit(f"void *const states[] = {{&local, g, h}};\nfill(states, {words}, n);")
        first, second, third = self.random.sample(["(&local)", "g", "h"], 3)
        self.emit(f"{first}->link = &{third}->x, {second}->link = {first}->y, {third}->link = &{second}->x;")
        values = (f"({type_}){self.initializer(type_, 0, lambda: 'n')}" for type_ in params)
        self.emit(f"{name}({first}, {second}, {third}->y + 1{''.join(', ' + value for value in values)});")
        self.emit(f"return checksum(states, &{self.prefix}_mask, {words}, n) + *g->link + *local.link;\n}}")


def generate(seed):
    """The source of a function named p<seed>."""
    program = Program(seed)
    if program.chance(0.5):
        program.add_union()
    for _ in range(program.random.randint(1, 2)):
        program.add_struct(program.random.randint(1, 3))
    program.add_state()
    program.add_table()
    for _ in range(program.random.choice([1, 1, 2, 2, 3])):
        program.add_function(program.random.randint(1, 3))
    program.add_entry()
    return "\n".join(program.lines) + "\n"
