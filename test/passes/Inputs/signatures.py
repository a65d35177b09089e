"""signatures.py SEED COUNT: prints a program whose kernels have random parameters, and check each one's value."""

import random
import sys

SCALARS = [
    "char",
    "short",
    "int",
    "long",
    "_Bool",
    "float",
    "double",
    "__int128",
    "_Complex float",
    "_Complex double",
    "char *",
]
VECTORS = {
    f"{element}{n}": (element, n) for element in ("char", "short", "float", "double") for n in (2, 3, 4, 8)
}
rng = random.Random(int(sys.argv[1]))
definitions = [
    f"typedef {e} {name} __attribute__((ext_vector_type({n})));" for name, (e, n) in VECTORS.items()
]


def random_type(depth):
    """A type's name, and the path to each of its numbers with that number's type."""
    kind = rng.random()
    if kind < 0.1:
        name = rng.choice(list(VECTORS))
        return name, [(f"[{i}]", VECTORS[name][0]) for i in range(VECTORS[name][1])]
    if kind < 0.4 + 0.3 * depth:
        name = rng.choice(SCALARS[:7] if rng.random() < 0.8 else SCALARS)
        return name, [("", name)]
    members, leaves = [], []
    keyword = rng.choice(["struct"] * 5 + ["union"])
    for i in range(rng.randint(1, 3)):
        name, inner = random_type(depth + 1)
        shape = rng.random()
        if shape < 0.2:
            count = rng.randint(1, 3)
            members.append(f"{name} m{i}[{count}];")
            inner = [(f"[{j}]{path}", leaf) for j in range(count) for path, leaf in inner]
        elif shape < 0.3 and name in ("short", "int", "long"):
            members.append(f"{name} m{i} : {rng.randint(8, 15)};")
        else:
            members.append(f"{name} m{i};")
        if keyword == "struct" or not leaves:
            leaves += [(f".m{i}{path}", leaf) for path, leaf in inner]
    attribute = rng.choice(
        [""] * 6 + ["__attribute__((packed))", f"__attribute__((aligned({rng.choice([8, 16, 32])})))"]
    )
    name = f"{keyword} t{len(definitions)}"
    definitions.append(f"{name} {{ {' '.join(members)} }} {attribute};")
    return name, leaves


def value_of(leaf):
    number = rng.randint(2, 120)
    special = {
        "_Bool": "1",
        "char *": f"(char *)wrong + {number % 4}",
        "__int128": f"((__int128){number} << 90 | 5)",
    }
    return f"({number} + {number + 1}.0i)" if "Complex" in leaf else special.get(leaf, str(number))


kernels, launches = [], []
count = int(sys.argv[2])
for k in range(count):
    params = []
    while len(params) < 1 + k % 9:
        name, leaves = random_type(0)
        if len(leaves) <= 8:
            params.append((name, leaves))
    values = [
        (f"p{i}{path}", value_of(leaf)) for i, (_, leaves) in enumerate(params) for path, leaf in leaves
    ]
    declared = [f"{name} p{i}" for i, (name, _) in enumerate(params)]
    tests = " | ".join(f"({place} != {value})" for place, value in values)
    kernels.append(f"KILN_KERNEL void k{k}({', '.join(declared)}, char *wrong) {{ wrong[{k}] = {tests}; }}")
    settings = " ".join(f"{place} = {value};" for place, value in values)
    arguments = ", ".join(f"p{i}" for i in range(len(params)))
    launches.append(
        f"{{ {'; '.join(declared)}; {settings} kiln_launch(stream, one, k{k}, {arguments}, wrong); }}"
    )

print("#include <kiln/kiln.h>\n#include <stdio.h>", *definitions, *kernels, sep="\n")
print(f"""int main(void) {{
    char results[{count}];
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    kiln_range one = KILN_RANGE(.global = {{1}});
    char *wrong = kiln_alloc(device, sizeof results);
    kiln_fill(stream, wrong, "?", 1, sizeof results);""")
print(*launches, sep="\n")
print(f"""    kiln_copy(stream, results, wrong, sizeof results);
    if (kiln_stream_wait(stream) != KILN_OK)
        return puts(kiln_last_error()), 1;
    int failures = 0;
    for (int k = 0; k < {count}; k++)
        if (results[k])
            failures++, printf("k%d got a wrong argument\\n", k);
    return failures > 0;
}}""")
