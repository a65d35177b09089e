"""Writes cases as the three files of a program: kernels.c and kernels.cl for kilncc, reference.c for clang."""

import json
import re

from model import BOOL, SCALARS, U8, Type, integer

MEMORY_NAMES = {"a": "A a = pa[i];", "b": "B b = pb[i];", "k": "u32 k = pk[i];", "l": "size_t l = i % GROUP;"}

# What a kernel may hold. The host does not vectorise one that is too long.
MOST_CASES, MOST_WEIGHT, MOST_SHARED_BYTES, MOST_PARAMETER_BYTES = 32, 64, 30000, 640


def types_in(case):
    return [t for t in (case.a, case.b, case.r) if t]


def weight_of(case):
    lanes = max(t.lanes for t in types_in(case))
    return (1 + lanes // 2) * (1 + case.body.count(";") // 4)


def company_of(case):
    """Only cases of the same company share a kernel. With bfloat or over 128 bits, the host runs one item at a time."""
    text = case.body + "".join(f" {t}" for t in types_in(case))
    return (
        case.is_opencl_c,
        bool(re.search(r"\b([iu](129|200)|bf16)", text)),
        "volatile" in case.top,
        "atomic" in text.lower(),
    )


def fits(cases):
    return (
        len(cases) <= MOST_CASES
        and sum(map(weight_of, cases)) <= MOST_WEIGHT
        and sum(case.shared_bytes for case in cases) <= MOST_SHARED_BYTES
        and sum(case.parameter[2] + 8 for case in cases if case.parameter) <= MOST_PARAMETER_BYTES
        and not any("kiln_barrier" in case.body for case in cases)
    )


def into_kernels(cases):
    """An OpenCL driver takes a fixed time for each kernel, so one holds many cases, and a launch picks one."""
    kernels, filling = [], {}
    for case in cases:
        kernel = filling.get(company_of(case))
        if not kernel or not fits([*kernel, case]):
            kernel = filling[company_of(case)] = []
            kernels.append(kernel)
        kernel.append(case)
    return kernels


def typedefs(text):
    """For the types that the text names."""
    known = {str(t): t for t in SCALARS}
    lines = {}
    for lane_name, lanes in re.findall(r"\b((?:[iuf]|bf?)\d+)(?:x(\d+))?\b", text):
        lane = known.get(lane_name) or integer(int(lane_name[1:]), lane_name[0] == "i")
        lines[f"typedef {lane.spelling} {lane};\n"] = None
        if lanes:
            lines[f"typedef {lane} {lane}x{lanes} __attribute__((ext_vector_type({lanes})));\n"] = None
    return "".join(lines)


def function(case, name, body):
    start = " ".join(text for word, text in MEMORY_NAMES.items() if re.search(rf"\b{word}\b", body))
    parameter = f", const {case.parameter[0]} *p" if case.parameter else ""
    text = f"""
/* {case.name.replace("*/", "* /")} */
{case.top}
static inline void {name}(MEMORY, size_t i{parameter}) {{
    typedef {case.a} A; typedef {case.b or U8} B; typedef {case.r} R;
    DEVICE A *pa = as; DEVICE B *pb = bs; DEVICE R *r = rs; DEVICE u32 *pk = ks;
    {start}
    {body}
}}
"""
    return text.replace("$", f"{name}_")


def parameters_of(named):
    """The type, name and value of each."""
    return [
        (str(case.parameter[0]).replace("$", f"{name}_"), f"{name}_p", case.parameter[1])
        for name, case in named
        if case.parameter
    ]


def kernel_text(kernel, named):
    is_opencl_c = named[0][1].is_opencl_c
    listed = "".join(f", {type_} {name}" for type_, name, _ in parameters_of(named))
    text = "".join(function(case, name, case.body) for name, case in named)
    text += (
        f"\n{'kernel' if is_opencl_c else 'KILN_KERNEL'} void {kernel}(MEMORY, unsigned which{listed}) {{\n"
    )
    text += f"    size_t i = {'get' if is_opencl_c else 'kiln'}_global_id(0);\n"
    for position, (name, case) in enumerate(named):
        test = f"if (which & 1u << {position}) " * (len(named) > 1)
        text += f"    {test}{name}(PASS_MEMORY, i{f', &{name}_p' * bool(case.parameter)});\n"
    return text + "}\n"


def launcher_text(kernel, named):
    parameters = parameters_of(named)
    declaration = f"void {kernel}(MEMORY, unsigned which);\n" * named[0][1].is_opencl_c
    values = "".join(f"    static const {type_} {name} = {value};\n" for type_, name, value in parameters)
    listed = "".join(f", {name}" for _, name, _ in parameters)
    return f"""
{declaration}kiln_status launch_{kernel}(kiln_stream *stream, MEMORY, unsigned which) {{
{values}    return kiln_launch(stream, KILN_RANGE(.global = {{ITEMS}}, .local = {{GROUP}}), {kernel}, PASS_MEMORY, which{listed});
}}
"""


def reference_text(name, case):
    """Its variables are static, as the kernels have the same names."""
    text = function(case, name, case.reference or case.body)
    text = re.sub(r"KILN_(CONSTANT|GLOBAL)", "static", text)
    if case.parameter:
        ((type_, _, value),) = parameters_of([(name, case)])
        text += f"static void {name}_with_value(MEMORY, size_t i) {{\n"
        text += f"    static const {type_} p = {value};\n    {name}(PASS_MEMORY, i, &p);\n}}\n"
    if case.defined:
        text += f"static bool {name}_is_defined(const void *px, const void *py) {{\n"
        text += f"    {case.a.lane} x; {(case.b or U8).lane} y;\n"
        text += f"    memcpy(&x, px, sizeof x), memcpy(&y, py, sizeof y);\n    return {case.defined};\n}}\n"
    return text


def shape(t: Type | None):
    if not t:
        return "{UNUSED, .size = 1}"
    kind = "FLOATING" if t.is_float else "SIGNED" if t.signed else "UNSIGNED"
    lane_bytes = 0 if t.lanes and t.lane == BOOL else f"sizeof({t.lane})"
    return f"{{{kind}, {t.bits}, {t.fraction_bits}, {lane_bytes}, {max(t.lanes, 1)}, sizeof({t})}}"


def row(kernel, position, name, case):
    fields = [json.dumps(case.name), shape(case.a), shape(case.b), shape(case.r), str(int(case.keeps_nans))]
    fields += [f"{name}_is_defined" if case.defined else "NULL", name + "_with_value" * bool(case.parameter)]
    return f"    {{{', '.join(fields)}, launch_{kernel}, 1u << {position}}},\n"


def write_program(folder, cases):
    """Returns the cases in the order in which the program runs them."""
    kernels = into_kernels(cases)
    files, rows = {"kernels.c": "", "kernels.cl": "", "reference.c": '#include "bfloat.h"\n'}, ""
    for number, members in enumerate(kernels):
        kernel, named = f"kernel{number}", [(f"case{number}_{n}", case) for n, case in enumerate(members)]
        files["kernels.cl" if members[0].is_opencl_c else "kernels.c"] += kernel_text(kernel, named)
        files["kernels.c"] += launcher_text(kernel, named)
        files["reference.c"] += f"kiln_status launch_{kernel}(kiln_stream *, MEMORY, unsigned);\n"
        for position, (name, case) in enumerate(named):
            files["reference.c"] += reference_text(name, case)
            rows += row(kernel, position, name, case)
    files["reference.c"] += f"\nconst struct sweep_case cases[] = {{\n{rows}    {{0}},\n}};\n"
    for name, text in files.items():
        (folder / name).write_text(f'#include "cases.h"\n\n{typedefs(text)}{text}')
    return [case for members in kernels for case in members]
