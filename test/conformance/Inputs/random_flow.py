"""Writes a test program of kernels that are made of gotos, with the results that an interpreter gets.

A kernel's own gotos depend on `u`, which the whole group shares, so barriers may stand anywhere among them.
Work-items return one by one. Between the barriers are tangles of gotos that each item takes its own way.

usage: random_flow.py FIRST_SEED COUNT
"""

import itertools
import random
import sys

GROUP, GROUPS, MASK = 13, 3, 2**32 - 1
HEAD = f"""#include "conformance/harness.h"
enum {{ GROUP = {GROUP}, ITEMS = {GROUP * GROUPS} }};
static void expect_results(void kernel(unsigned *), const unsigned *expected) {{
    unsigned *out = ARRAY(unsigned, ITEMS);
    LAUNCH(KILN_RANGE(.global = {{ITEMS}}, .local = {{GROUP}}), kernel, ON_DEVICE(out));
    EXPECT_EACH(i, ITEMS, out[i], expected[i]);
}}"""
ASSIGNMENTS = {
    "v = v * 69069 + (v >> 9) + u;": lambda v, w, own, u: (v * 69069 + (v >> 9) + u, w, own),
    "v += own[1] + w;": lambda v, w, own, u: (v + own[1] + w, w, own),
    "w = w * 5 + (v >> 3);": lambda v, w, own, u: (v, w * 5 + (v >> 3), own),
    "{ unsigned old = v; v = w; w = old; }": lambda v, w, own, u: (w, v, own),
    "own[v % 3] = own[w % 3] + v;": lambda v, w, own, u: (
        v,
        w,
        [*own[: v % 3], own[w % 3] + v & MASK, *own[v % 3 + 1 :]],
    ),
}
LEAVE = "out[i] = v + 3 * w + own[2]; return;"


class Item:
    def __init__(self, number):
        self.number, self.v, self.w, self.own = number, number * 2654435761 & MASK, number, [1, number, 7]

    def result(self):
        return (self.v + 3 * self.w + self.own[2]) & MASK


class Group:
    def __init__(self, number):
        self.all = [Item(number * GROUP + t) for t in range(GROUP)]
        self.items, self.tile, self.u = list(self.all), list(range(GROUP)), number * 77 + 5


# A statement is its C text, and a function that runs it for some of a group's items.


def assign(rng):
    text = rng.choice(list(ASSIGNMENTS))

    def run(group, items):
        for item in items:
            v, w, item.own = ASSIGNMENTS[text](item.v, item.w, item.own, group.u)
            item.v, item.w = v & MASK, w & MASK

    return text, run


def leave(rng):
    odds = rng.randint(2, 9)

    def run(group, items):
        group.items = [item for item in items if (item.v >> 4) % odds]

    return f"if ((v >> 4) % {odds} == 0) {{ {LEAVE} }}", run


def exchange(rng):
    step = rng.randint(1, GROUP - 1)

    def run(group, items):
        for item in items:
            group.tile[item.number % GROUP] = item.v
        for item in items:
            item.v ^= group.tile[(item.number + step) % GROUP] >> 1

    return f"tile[t] = v; kiln_barrier(); v ^= tile[(t + {step}) % GROUP] >> 1; kiln_barrier();", run


def scan(rng):
    def run(group, items):
        for item, total in zip(items, itertools.accumulate(item.v for item in items)):
            item.w = total & MASK

    return "w = kiln_group_scan_inclusive_add(v);", run


def graph(rng, name, makers, is_shared):
    """Blocks that each end in a choice among three, while there is fuel, and otherwise fall through."""
    count = rng.randint(2, 5)
    bodies = [[]] + [[rng.choice(makers)(rng) for _ in range(rng.randint(1, 3))] for _ in range(count)]
    targets = [[rng.randint(1, count + 1) for _ in range(rng.randint(1, 3))] for _ in bodies]
    lines = [f"{{ int {name}_fuel = 7;"]
    for number, (body, choices) in enumerate(zip(bodies, targets)):
        lines += [f"{name}_{number}:;", *(text for text, _ in body)]
        cases = " ".join(f"case {k}: goto {name}_{target};" for k, target in enumerate(choices))
        choice = "(u = u * 1103515245 + 12345)" if is_shared else "v"
        lines.append(f"if ({name}_fuel-- > 0) switch ({choice} >> 7 & 3) {{ {cases} }}")
    lines.append(f"{name}_{count + 1}:; }}")

    def walk(group, item):
        fuel, at = 7, 0
        while at <= count:
            for _, run in bodies[at]:
                run(group, [item] if item else group.items)
            if is_shared and fuel > 0:
                group.u = (group.u * 1103515245 + 12345) & MASK
            choice = (item.v if item else group.u) >> 7 & 3
            at = targets[at][choice] if fuel > 0 and choice < len(targets[at]) else at + 1
            fuel -= 1

    def run(group, items):
        for item in [None] if is_shared else items:
            walk(group, item)

    return "\n".join(lines), run


def kernel(seed):
    rng, numbers = random.Random(seed), itertools.count()

    def tangle(rng):
        return graph(rng, f"own{next(numbers)}", [assign], False)

    extras = [[], [exchange] * 2, [exchange, leave], [exchange, scan, leave]][seed % 4]
    text, run = graph(rng, "all", [assign, assign, tangle, *extras], True)
    groups = [Group(number) for number in range(GROUPS)]
    for group in groups:
        run(group, group.items)
    results = ", ".join(str(item.result()) for group in groups for item in group.all)
    return f"""
KILN_KERNEL void seed{seed}(unsigned *out) {{
KILN_SHARED unsigned tile[GROUP];
unsigned t = kiln_local_id(0), i = kiln_global_id(0), u = kiln_group_id(0) * 77 + 5;
unsigned v = i * 2654435761U, w = i, own[3] = {{1, i, 7}};
tile[t] = t;
{text}
{LEAVE}
}}
TEST(seed{seed}) {{ expect_results(seed{seed}, (unsigned[]){{{results}}}); }}"""


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    print(HEAD, *map(kernel, range(first, first + count)))
