"""Seeded programs whose functions call one another in circles, with variable-length arrays, alloca and longjmp.

Every operation is defined, and a budget of calls ends each run."""

import random

PRELUDE = """
#include <alloca.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
struct run { uint64_t hash; int budget; jmp_buf *handlers[2]; };
struct pair { uint64_t word; float real; };
struct triple { uint64_t words[3]; };
static void mix(struct run *run, uint64_t value) { run->hash = (run->hash ^ value) * 0x100000001b3 + 7; }
"""

# How to make a value of each type from a uint64_t, and a uint64_t from one.
TYPES = {
    "_Bool": ("({}) & 1", "{}"),
    "uint8_t": ("(uint8_t)({})", "{}"),
    "int16_t": ("(int16_t)({})", "(uint64_t){}"),
    "uint32_t": ("(uint32_t)({})", "{}"),
    "uint64_t": ("{}", "{}"),
    "unsigned __int128": ("(unsigned __int128)({}) << 40", "(uint64_t)({} >> 50)"),
    "float": ("(float)(({}) & 0xffff)", "(uint64_t){}"),
    "double": ("(double)(({}) & 0xffffff)", "(uint64_t){}"),
    "struct pair": ("(struct pair){{{}, 2.5f}}", "{}.word"),
    "struct triple": ("(struct triple){{{{1, {}, 3}}}}", "{}.words[1]"),
}


class Function:
    def __init__(self, rng, name):
        self.name = name
        self.result = rng.choice([*TYPES, "void"])
        self.params = rng.choices(list(TYPES), k=rng.randint(0, 4))
        self.catches = rng.random() < 0.3

    def head(self):
        params = "".join(f", {kind} a{i}" for i, kind in enumerate(self.params))
        return f"static {self.result} {self.name}(struct run *run, int depth, uint32_t *cell{params})"


class Body:
    def __init__(self, rng, functions, function):
        self.rng, self.functions, self.function = rng, functions, function
        self.names = 0

    def fresh(self):
        self.names += 1
        return f"t{self.names}"

    def value(self, scope, depth=2):
        if depth == 0 or self.rng.random() < 0.3:
            return self.rng.choice([*scope, f"{self.rng.randrange(99)}UL"])
        return f"({self.value(scope, depth - 1)} {self.rng.choice('+-*^|')} {self.value(scope, depth - 1)})"

    def call(self, scope, cells):
        callee = self.rng.choice(self.functions)
        arguments = "".join(", " + TYPES[kind][0].format(self.value(scope)) for kind in callee.params)
        call = f"{callee.name}(run, depth - 1, {self.rng.choice(cells)}{arguments})"
        if callee.result == "void":
            return call + ";"
        name = self.fresh()
        return f"{{ {callee.result} {name} = {call}; v{self.rng.randrange(3)} += {TYPES[callee.result][1].format(name)}; }}"

    def leave(self, scope):
        result = self.function.result
        return "return;" if result == "void" else f"return {TYPES[result][0].format(self.value(scope))};"

    def array(self, scope, cells, nesting):
        name, size = self.fresh(), self.fresh()
        declaration = self.rng.choice(
            [f"uint32_t {name}[{size}]", f"uint32_t {name}[5]", f"uint32_t *{name} = alloca(4 * {size})"]
        )
        return (
            f"{{ const unsigned {size} = {self.value(scope)} % 5 + 1; {declaration};"
            f" for (unsigned i = 0; i < {size}; i++) {name}[i] = {self.value(scope)} + i;"
            f" {self.block([*scope, f'(uint64_t){name}[0]'], [*cells, f'&{name}[{size} - 1]'], nesting)}"
            f" mix(run, {name}[0] + {name}[{size} - 1]); }}"
        )

    def guard(self, scope, cells, nesting):
        """Nothing returns from within, so the handlers are always put back."""
        name, which = self.fresh(), self.rng.randrange(2)
        restore = f"run->handlers[0] = {name}_0, run->handlers[1] = {name}_1;"
        return (
            f"{{ jmp_buf {name}, *const {name}_0 = run->handlers[0], *const {name}_1 = run->handlers[1];"
            f" const uint64_t {name}_kept = {self.value(scope)};"
            f" switch (setjmp({name})) {{"
            f" case 0: run->handlers[{which}] = &{name}; {self.call(scope, cells)} {self.call(scope, cells)} {restore} break;"
            f" case 1: {restore} {self.block(scope, cells, nesting)} break;"
            f" default: {restore} mix(run, {name}_kept); }} }}"
        )

    def statement(self, scope, cells, nesting):
        kind = self.rng.choices(
            ["call", "set", "cell", "jump", "return", "if", "loop", "array", "guard"],
            [5, 2, 2, 1, 0.5, *[2 * (nesting > 0)] * 3, 4 * (nesting > 0 and self.function.catches)],
        )[0]
        value, name, which = self.value(scope), self.fresh(), self.rng.randrange(2)
        return {
            "call": lambda: self.call(scope, cells),
            "set": lambda: f"v{self.rng.randrange(3)} = {value};",
            "cell": lambda: f"mix(run, *{self.rng.choice(cells)} += {value});",
            "jump": lambda: (
                f"if (run->handlers[{which}] && run->hash % 3 == 0) longjmp(*run->handlers[{which}], {value} % 3);"
            ),
            "return": lambda: f"if ({value} % 4 == 1) {self.leave(scope)}",
            "if": lambda: (
                f"if ({value} & 2) {self.block(scope, cells, nesting - 1)} else {self.block(scope, cells, nesting - 1)}"
            ),
            "loop": lambda: (
                f"for ({self.qualifier()}uint64_t {name} = {value} % 3; {name} < 3; {name}++)"
                f" {self.block([*scope, name], cells, nesting - 1)}"
            ),
            "array": lambda: self.array(scope, cells, nesting - 1),
            "guard": lambda: self.guard(scope, cells, nesting - 1),
        }[kind]()

    def block(self, scope, cells, nesting):
        return (
            "{\n"
            + "\n".join(self.statement(scope, cells, nesting) for _ in range(self.rng.randint(1, 3)))
            + "\n}"
        )

    def qualifier(self):
        return "volatile " if self.function.catches else ""

    def text(self):
        scope = [f"(uint64_t){TYPES[kind][1].format(f'a{i}')}" for i, kind in enumerate(self.function.params)]
        first = ", ".join(f"v{i} = {self.value([*scope, '(uint64_t)*cell'])}" for i in range(3))
        scope += ["v0", "v1", "v2"]
        return (
            f"{self.function.head()} {{\n{self.qualifier()}uint64_t {first};\n"
            f"if (depth < 0 || --run->budget < 0) {self.leave(scope)}\n"
            f"{self.block(scope, ['cell'], 2)}\n{self.block(scope, ['cell'], 2)}\n"
            f"mix(run, v0 + v1 * 3 + v2 * 5);\n{self.leave(scope)}\n}}\n"
        )


def generate(seed):
    rng = random.Random(seed)
    functions = [Function(rng, f"f{seed}_{i}") for i in range(rng.randint(1, 5))]
    top = Body(rng, functions, functions[0])
    calls = "".join(
        top.call(["input"], ["&cell", "(uint32_t *)global", "(uint32_t *)shared"]) for _ in range(2)
    )
    return (
        "".join(function.head() + ";\n" for function in functions)
        + "".join(Body(rng, functions, function).text() for function in functions)
        + f"static uint64_t p{seed}(uint64_t input, void *global, void *shared) {{\n"
        "struct run state = {input, 60}, *run = &state;\n"
        "uint32_t cell = *(uint32_t *)global = *(uint32_t *)shared = input;\n"
        f"uint64_t v0 = 0, v1 = 0, v2 = 0;\nint depth = 6;\n{calls}\n"
        "return run->hash + v0 + v1 + v2 + cell + *(uint32_t *)global + *(uint32_t *)shared;\n}\n"
    )
