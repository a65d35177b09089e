"""Each kind of bad input gets its own message, and no output."""

import base64
import re
from pathlib import Path

import numpy as np
from rd import formula_rule, kernel_rule, kiln_rd, pattern_text, run_tests

ZEROS = [np.zeros((1, 4, 4), np.float32)]
GOOD = pattern_text(formula_rule("delta_a = k;", {"k": 1}), ZEROS)


def refuses(text, message, *options):
    Path("in.vti").write_text(text)
    errors = kiln_rd("run", "in.vti", "-o", "out.vti", *options, status=1).stderr
    assert message in errors and not Path("out.vti").exists(), f"wanted '{message}' in:\n{errors}"


def with_formula(formula):
    return pattern_text(formula_rule(formula, {"k": 1}), ZEROS)


def with_kernel(code):
    return pattern_text(kernel_rule(code), ZEROS)


def test_mistakes_in_a_formula():
    # The formula starts on line 7 of the file, and its '<' is four characters there.
    text = with_formula("\n  float4 t = 0.5 * a;\n  if (1 < 2) delta_a = 2.5 * laplacain_a;")
    refuses(text, "in.vti:9:33: error: unknown name 'laplacain_a'; did you mean 'laplacian_a'?")
    refuses(text.replace("\n", "\r\n"), "in.vti:9:33: error:")
    refuses(GOOD, "formula:1:12: error: expected ';'", "--formula", "delta_a = a")
    for formula, message in {
        "delta_a = laplacian_c;": "formula:1:11: error: 'laplacian_c' needs chemical c",
        "delta_a = feed;": "give --set feed=VALUE",
        "delta_a = smothstep(0, 1, a);": "did you mean 'smoothstep'?",
        "delta_a = k(1 - a);": "formula:1:12: error: 'k' is not a function",
        "a_e = 1;": "'a_e' cannot be changed",
        "delta_a = abs(a);": "formula:1:11: error: abs takes integers",
        "delta_a = a * (a > 0);": "formula:1:13: error: vectors of integers and of reals do not mix",
        "delta_a = (float4)(a > 0);": "error: vectors of integers and of reals do not mix",
        "delta_a = pow(a);": "formula:1:11: error: too few arguments",
        "delta_a = a^2;": "formula:1:12: error: C has no operator for powers",
        "delta_a = gamma * a;": "give --set gamma=VALUE",
        "delta_a = laplacian(a);": "did you mean 'laplacian_a'?",
        "if (a > 0) a = a > 1 ? a : k;": "formula:1:1: error: this formula runs on four cells at once",
        "a = (float4)(a.xyz, a.xy);": "formula:1:14: error: the parts of this vector do not add up to 4",
        "a = (float4)(1, 2);": "do not add up to 4",
        "delta_a = (a;": "formula:1:11: error: this '(' has no partner",
        "delta_a = 1 \N{MINUS SIGN} a;": "formula:1:13: error: this character is not ASCII",
    }.items():
        refuses(GOOD, message, "--formula", formula)
    refuses(GOOD, "cannot be named 'M_LN2'", "--formula", "a = M_LN2;", "--set", "M_LN2=1")
    errors = kiln_rd("convert", "--formula", "a = step(0, -feed);", status=1).stderr
    assert errors.count("error:") == 1, errors
    refuses(with_kernel("kernel void rd_compute(global float *a) {\n  a[0] = b;\n}"), "in.vti:6:10: error:")


def test_code_from_strangers():
    for code, message in {
        "#include <stdio.h>": "cannot use #include",
        '# /**/ include "x"': "cannot use #include",
        "#inc\\\nlude <x>": "put a space before this backslash",
        '#if 0\n#error "/*"\n#endif\n#include <x> // */': "cannot have strings",
        "#error stop, it's the wrong device": "in.vti:5:2: error: stop, it's the wrong device",
        "#define GLUE(a, b) a##b": "cannot use ##",
        "int getpid(void); int f(void) { return getpid(); }": "'getpid' is not one of OpenCL's builtin",
        "int f(void) { return kiln_target(); }": "cannot use 'kiln_target'",
        "void f(void) { __builtin_trap(); }": "cannot use '__builtin_trap'",
        "kernel void other(void) {}": "no kernel named rd_compute",
        "kernel void rd_compute(global float *a) {}": "must take 2 pointers",
    }.items():
        refuses(with_kernel(code), message)
    refuses(with_formula("} void f(void) {"), "this '}' has no partner")
    refuses(with_formula("exit(0);"), "'exit' is not one of OpenCL's builtin")


def test_masks_need_powers_of_two():
    code = """kernel void rd_compute(global float *a, global float *out) {
        int x = get_global_id(0), width = get_global_size(0);
        out[x] = a[(x + 1) & (width - 1)];
    }"""
    for width in (4, 6):
        Path("in.vti").write_text(pattern_text(kernel_rule(code), [np.zeros((1, 1, width), np.float32)]))
        errors = kiln_rd("run", "in.vti", "--steps", 0, "-o", "masked.vti").stderr
        assert ("warning: the kernel has '& (width - 1)'" in errors) == (width == 6), errors


def test_names_stay_text():
    evil = "*/ &#10;#error ran&#10;\\"
    text = GOOD.replace('"Test"', f'"{evil}"').replace("<param", f'<param name="x;{evil}">1</param><param', 1)
    Path("in.vti").write_text(text.replace("<rule", f"<description>{evil}</description><rule"))
    assert "#error" not in kiln_rd("convert", "in.vti").stdout


def test_broken_files():
    def compressed(*header):
        words = base64.b64encode(np.array(header, "<u4").tobytes()).decode()
        text = GOOD.replace("byte_order", 'compressor="vtkZLibDataCompressor" byte_order')
        return re.sub('(format="binary">)[^<]*', rf"\g<1>{words}AAAAAAAA", text)

    for text, message in {
        "": "is empty",
        GOOD[:200]: "broken XML",
        GOOD.replace("</rule>", ""): "broken XML",
        GOOD.replace("?>", '?><!DOCTYPE a [<!ENTITY e "e">]>'): "DOCTYPE",
        GOOD.replace('type="ImageData"', 'type="UnstructuredGrid"'): "<VTKFile> has no <UnstructuredGrid>",
        GOOD.replace("timestep", "pace"): "no 'timestep' parameter",
        GOOD.replace(">1<", ">0,5<"): 'is "0,5", which is not a number',
        GOOD.replace("AAAAAAAA", "", 2): "is too short",
        GOOD.replace("AAAAAAAA", "AAA!AAAA", 1): "is not valid base64",
        GOOD.replace("0 3 0 3", "0 7 0 3"): "it has 64 bytes, and the grid needs 128",
        GOOD.replace("0 3 0 3", "0 99999 0 99999"): "over the limit of 1073741824 values",
        GOOD.replace("Float32", "Int32"): "must be Float32 or Float64",
        compressed(1, 1 << 30, 0, 6): "blocks of 1073741824 bytes, over the limit",
        compressed(1 << 30, 64, 0): "too short for the 1073741824 compressed blocks",
        compressed(1, 64, 0, 6): "block 1 cannot be unpacked",
    }.items():
        refuses(text, message)


def test_bad_options():
    refuses(GOOD, "no parameter 'timstep'; did you mean 'timestep'?", "--set", "timstep=1")
    refuses(GOOD, "--steps takes a whole number", "--steps", "-1")
    refuses(GOOD, "it has only its stored state", "--size", "8x8")
    refuses(GOOD, "cannot write 'nowhere/out.vti'", "-o", "nowhere/out.vti")
    refuses(GOOD, "must end in .vti, .vtu or .png", "-o", "out.jpg")
    refuses(GOOD, "edit them there", "--kernel", "k.c", "--set", "k=2")


def test_every_listed_keyword_works():
    listing = kiln_rd("keywords").stdout
    words = {word for row in re.findall(r"^  (\S.{24})", listing, re.MULTILINE) for word in row.split()}
    assert len(words) > 40
    sums = " + ".join(word + ("[0]" if word in ("a_in", "a_out") else "") for word in sorted(words))
    Path("in.vti").write_text(with_formula(f"delta_a = {sums};"))
    assert "trilaplacian_a =" in kiln_rd("convert", "in.vti").stdout
    assert "laplacian" not in kiln_rd("convert", "in.vti", "--formula", "delta_a = x_gradient_a;").stdout


run_tests(globals())
