"""Writes random kernels that suit an unrolled group: their size is known, and so are most of their places in shared memory."""

from random_kernels import COMPARISONS, Kernel

SIZES = [
    (64, 1, 1),
    (128, 1, 1),
    (32, 1, 1),
    (16, 4, 1),
    (8, 8, 1),
    (8, 2, 2),
    (24, 2, 1),
    (4, 4, 1),
    (16, 8, 1),
]


class TileKernel(Kernel):
    def __init__(self, seed, size, host_only):
        super().__init__(seed, size, warps=0, host_only=host_only)
        self.has_barriers = self.sees_group = True
        self.array = None
        self.required = self.random.choice(SIZES)
        self.is_hint = self.chance(0.3)
        self.tiles = [("tile", self.shared_type), ("bins", "uint32_t")]
        self.constants = []  # the counters of the loops around that can be unrolled, each a power of two up to 64

    # ---- What the local ids decide ----

    def power(self):
        return self.random.choice([str(1 << self.small(6)), *self.constants * 3])

    def own_place(self):
        """No two work-items have the same."""
        n = self.power()
        return self.random.choice(
            [
                "local",
                "local",
                f"local + {self.small(16)}",
                f"local ^ {n}",
                f"local ^ {self.small(255)}",
                "255 - local",
                f"local * {2 * self.small(20) + 1} % 256",
                f"local % {n} * (256 / {n}) + local / {n}",
            ]
        )

    def any_place(self):
        n = self.power()
        return self.random.choice(
            [
                self.own_place(),
                self.own_place(),
                f"local / {n}",
                f"local & ({n} - 1)",
                f"(2 * local - (local & ({n} - 1))) % 256",
                "local > 0 ? local - 1 : 0",
                f"(int)kiln_local_id(1) * 8 + {self.small()}",
                f"lx % 16 * 16 + {self.small(15)}",
                "order[local % 8] + local / 8 * 8",
                str(self.small(255)),
            ]
        )

    def known_condition(self, _place=None):
        n, compare = self.power(), self.random.choice(COMPARISONS)
        return self.random.choice(
            [
                f"(local {compare} {n})",
                f"(local % (2 * {n}) == 0)",
                f"(local & {n})",
                f"((local ^ {n}) > local)",
                f"(lx {compare} {self.small(15)})",
                f"(kiln_local_id(1) {compare} {self.small(3)})",
            ]
        )

    def condition(self, place, depth=0):
        compare = self.random.choice(COMPARISONS)
        if self.chance(0.5):
            return self.known_condition()
        if self.chance(0.3):
            return f"({self.random.choice(['x', 'y', 'x + 3', 'item'])} {compare} {self.random.choice(['a', 'b', '2'])})"
        return super().condition(place, depth)

    def leaf(self, kind, place):
        if self.chance(0.15):
            return f"({kind})({self.random.choice([f'in->as_{kind}[{self.any_place()}]', self.any_place()])})"
        return super().leaf(kind, place)

    def guard(self, place, probability=0.5):
        return f"if ({self.condition(place, 1)}) " * self.chance(probability)

    # ---- Statements ----

    def put(self, place):
        tile, kind = self.random.choice(self.tiles)
        target = f"{tile}[{self.own_place()}]"
        otherwise = f" else {target} = {self.value(kind, place, 1)};" * self.chance(0.3)
        guard = self.guard(place, 1 if otherwise else 0.5)
        return f"{guard}{target} = {self.value(kind, place, 1)};{otherwise}\nkiln_barrier();"

    def put_alike(self, place):
        """Several work-items may store one value in one place."""
        tile, kind = self.random.choice(self.tiles)
        return f"{self.guard(place, 0.8)}{tile}[{self.any_place()}] = ({kind}){self.uniform(place)};\nkiln_barrier();"

    def get(self, place):
        (name, kind), (tile, source) = self.random.choice(self.variables), self.random.choice(self.tiles)
        element, source = self.random.choice(
            [(f"{tile}[{self.any_place()}]", source)] * 8
            + [
                (f"{tile}[{self.index(place, 256)}]", source),
                (f"((uint8_t *)bins)[{self.any_place()}]", "uint8_t"),
                (f"pack_at(bins + ({self.any_place()}) / 2 * 2) % 1000003", "uint64_t"),
            ]
        )
        value = self.convert(kind, element, source)
        return f"{self.guard(place, 0.3)}{name} = ({kind})({name} / 2 + {value} / 4);\nkiln_barrier();"

    def exchange(self, place):
        if self.host_only and self.chance(0.3):
            return self.read_own(place, *self.random.choice(self.tiles))
        return f"{self.put(place)}\n{self.get(place)}"

    def order_pairs(self, place):
        (tile, kind), n = self.random.choice(self.tiles), self.power()
        wanted = self.random.choice(["1", f"!{self.known_condition()}", f"!{self.condition(place, 1)}"])
        return (
            f"if ((local ^ {n}) > local) {{ {kind} low = {tile}[local], high = {tile}[local ^ {n}];\n"
            f"if ((low > high) == {wanted}) {tile}[local] = high, {tile}[local ^ {n}] = low; }}\nkiln_barrier();"
        )

    def tree(self, place):
        (tile, _), n = self.random.choice(self.tiles), self.power()
        guard, own = self.random.choice(
            [
                (f"local < {n}", "local"),
                (f"local % (2 * {n}) == 0", "local"),
                (f"2 * {n} * local + {n} < 256", f"2 * {n} * local"),
            ]
        )
        return f"if ({guard}) {tile}[{own}] = {tile}[{own}] / 2 + {tile}[{own} + {n}] / 2;\nkiln_barrier();"

    def levels(self, place):
        name, last = self.fresh("n"), 1 << self.small(3)
        head = self.random.choice(
            [f"{name} = 1; {name} <= {last}; {name} *= 2", f"{name} = {last * 4}; {name} >= 4; {name} /= 2"]
        )
        self.constants.append(name)
        body = self.block(place.inside(together=True))
        self.constants.pop()
        return f"for (int {head}) {body}"

    def turns(self, place):
        name = self.fresh("k")
        inner = place.inside(together=True, counters=(*place.counters, (name, True)))
        return f"for (int {name} = 0, end = {self.uniform(place)} % 4; {name} < end; {name}++) {self.block(inner)}"

    def statement(self, place):
        self.budget -= 1
        makers = [
            self.assign,
            self.store,
            self.random.choice([self.atomic, self.short_vector, self.move_index]),
        ]
        if place.together:
            makers += [self.put, self.get, self.exchange, self.order_pairs, self.tree] * 2
            makers += [self.random.choice([self.put_alike, self.count, self.move_uniform])]
        if self.budget > 0 and place.depth < 3:
            makers += [self.branch] * 2 + [self.levels, self.levels, self.turns] * place.together
        return self.random.choice(makers)(place)

    def openings(self):
        return ["if (x >= a + 100) return;"] * self.chance(0.2)

    def endings(self):
        sums = [f"(uint32_t)to_integer({tile}[{self.any_place()}])" for tile, _ in self.tiles]
        return [f"out->as_uint32_t.rows[item] = {' + '.join(sums)};", *super().endings()]
