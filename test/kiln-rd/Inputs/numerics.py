"""The stencils against polynomials, diffusion against its exact solution, and the boundaries."""

import numpy as np
from rd import chemical, formula_rule, kernel_rule, run_tests, step

DX = 0.5
RANDOM = np.random.default_rng(1)


def evaluate(words, start, wrap=1, attributes="", params=None):
    """Each expression's values over chemical a, from one step that stores them in chemicals of their own."""
    formula = "".join(f"{chemical(i + 1)} = {word};\n" for i, word in enumerate(words))
    arrays = [start] + [np.zeros_like(start)] * len(words)
    return dict(zip(words, step(formula_rule(formula, params, wrap, attributes), arrays)[1:], strict=True))


def check_derivatives(dimensions, accuracy, degree, words):
    """A stencil is exact for a polynomial of low enough degree. `words` maps it to its derivatives."""
    shape = [1] * (3 - dimensions) + [12] * dimensions
    coefficients = RANDOM.uniform(-1, 1, [1 if size == 1 else degree + 1 for size in shape])
    coefficients[np.indices(coefficients.shape).sum(axis=0) > degree] = 0
    axes = [(np.arange(size) - size // 2) * DX for size in shape]
    start = np.polynomial.polynomial.polygrid3d(*axes, coefficients)
    got = evaluate(list(words), start, attributes=f'accuracy="{accuracy}"', params={"dx": DX})
    inner = tuple(slice(None) if size == 1 else slice(3, -3) for size in shape)
    for word, derive in words.items():
        wanted = np.polynomial.polynomial.polygrid3d(*axes, derive(coefficients))
        assert np.allclose(got[word][inner], wanted[inner], rtol=1e-7, atol=1e-7), (
            word,
            dimensions,
            accuracy,
        )


def along(axis, order):
    def derive(c):
        result = np.zeros_like(c)
        part = np.polynomial.polynomial.polyder(c, order, axis=2 - "xyz".index(axis))
        result[tuple(map(slice, part.shape))] = part
        return result

    return derive


def laplacian(times):
    def derive(c):
        for _ in range(times):
            c = sum(along(axis, 2)(c) for axis in "xyz")
        return c

    return derive


def test_stencils_on_polynomials():
    for dimensions in (1, 2, 3):
        check_derivatives(dimensions, "medium", 3, {"laplacian_a": laplacian(1), "x_deriv2_a": along("x", 2)})
        check_derivatives(dimensions, "medium", 5, {"bilaplacian_a": laplacian(2)})
        check_derivatives(dimensions, "medium", 7, {"trilaplacian_a": laplacian(3)})
    check_derivatives(2, "low", 3, {"laplacian_a": laplacian(1)})
    for dimensions in (1, 2):
        check_derivatives(dimensions, "high", 5, {"laplacian_a": laplacian(1)})
    for accuracy, spare in (("low", 0), ("high", 2)):
        for name, order, degree in (("gradient", 1, 2), ("deriv2", 2, 3), ("deriv3", 3, 4)):
            words = {f"{axis}_{name}_a": along(axis, order) for axis in "xyz"}
            check_derivatives(3, accuracy, degree + spare, words)


def shifted(a, east=0, north=0, up=0):
    return np.roll(a, (-up, -north, -east), (0, 1, 2))


def test_neighbours_wrap_at_any_size():
    a = RANDOM.uniform(size=(3, 5, 7))
    n, s, e, w = shifted(a, 0, 1), shifted(a, 0, -1), shifted(a, 1), shifted(a, -1)
    ne, nw, se, sw = shifted(n, 1), shifted(n, -1), shifted(s, 1), shifted(s, -1)
    sobel = {
        "N": nw + 2 * n + ne - sw - 2 * s - se,
        "E": ne + 2 * e + se - nw - 2 * w - sw,
        "NE": n + 2 * ne + e - w - 2 * sw - s,
        "NW": n + 2 * nw + w - e - 2 * se - s,
    }
    sobel |= {name.translate(str.maketrans("NEW", "SWE")): -value for name, value in sobel.items()}
    z, y, x = np.indices(a.shape)
    wanted = {f"sobel{name}_a": value for name, value in sobel.items()} | {
        "a_ne": ne,
        "a_d2sw3": shifted(a, -3, -1, -2),
        "a_u10e10": shifted(a, 10, 0, 10),
        "x_pos + 10 * y_pos + 100 * z_pos": x / 7 + 10 * y / 5 + 100 * z / 3,
        "gradient_mag_squared_a": ((e - w) ** 2 + (n - s) ** 2 + (shifted(a, up=1) - shifted(a, up=-1)) ** 2)
        / 4,
    }
    for word, got in evaluate(list(wanted), a).items():
        assert np.allclose(got, wanted[word], rtol=1e-12), word


def test_gaussian_keeps_the_total():
    for shape, centre in (((1, 1, 8), 6 / 16), ((1, 8, 8), 41 / 273), ((8, 8, 8), 258 / 4390)):
        spike = np.zeros(shape)
        spike[0, 0, 0] = 1
        blurred = evaluate(["gaussian_a"], spike)["gaussian_a"]
        assert np.isclose(blurred.sum(), 1) and np.isclose(blurred[0, 0, 0], centre), shape
    assert np.allclose([blurred[0, 0, 1], blurred[0, 1, 0], blurred[1, 2, 2]], np.array([159, 164, 4]) / 4390)


def test_clamping():
    a = np.arange(16, dtype=np.float32).reshape(1, 2, 8)
    # A comparison makes the formula run on blocks of four, which must read the same cells.
    for extra in ([], ["a * (float4)(a > 1 ? 1.0f : 1.0f)"]):
        got = evaluate(["a_w", "a_e2", "a_n", *extra], a, wrap=0)
        assert got["a_w"][0, 0].tolist() == [3, 0, 1, 2, 3, 4, 5, 6]
        assert got["a_e2"][0, 0].tolist() == [2, 3, 4, 5, 6, 7, 4, 5]
        assert got["a_n"][0, :, 0].tolist() == [8, 8]
    got = evaluate(["a_w", "a_e2", "a > 3"], a, wrap=0, attributes='block_size_x="1"')
    assert got["a_w"][0, 0].tolist() == [0, 0, 1, 2, 3, 4, 5, 6]
    assert got["a_e2"][0, 0].tolist() == [2, 3, 4, 5, 6, 7, 7, 7]
    assert got["a > 3"][0, 0].tolist() == [0, 0, 0, 0, 1, 1, 1, 1]


def test_blocks_of_four():
    a = np.arange(8, dtype=np.float32).reshape(1, 1, 8)
    wanted = {
        "convert_float4(a > 4.5f)": [0, 0, 0, 0, 0, -1, -1, -1],
        "select(a, -a, isless(a, 2.0f))": [0, -1, 2, 3, 4, 5, 6, 7],
        "a.wzyx + (float4)(0, 10, max(20, 1), 30)": [3, 12, 21, 30, 7, 16, 25, 34],
        "(float4)(a.zw, 10 * a.xy)": [2, 3, 0, 10, 6, 7, 40, 50],
        "(float4)(9, (float3)(a.hi, fmax(a.x, 1.0f))).wzyx": [1, 3, 2, 9, 4, 7, 6, 9],
        "convert_float4((int8)((int2)(1, 2), 3, convert_int4(a), 4).odd)": [2, 0, 2, 4, 2, 4, 6, 4],
        "(float4)(index_x > 0)": [0] * 4 + [1] * 4,
        "(float4)(index_x + 10 * X)": [20] * 4 + [21] * 4,
        "a_in[1 - index_here] + x_pos * 8": [4, 6, 8, 10, 4, 6, 8, 10],
    }
    for word, got in evaluate(list(wanted), a).items():
        assert got.ravel().tolist() == wanted[word], word


def test_opencl_that_is_not_c():
    formula = """
        __constant float steps[] = {1, CHAR_BIT / 4};
        global const float4 *old = a_in;
        __private float4 unix = (float4)(old[index_here].odd, steps[0], steps[1]), global_sum = a_e;
        a = unix + cell_at * global_sum;"""
    got = step(formula_rule(formula, {"cell_at": 10}), [np.arange(4.0).reshape(1, 1, 4)])
    assert got[0].ravel().tolist() == [11, 23, 31, 2]


def test_kernel_in_the_style_of_readys():
    code = """
        #if !defined(cl_khr_fp64)
            #error "This rule won't run (it needs doubles)."
        #endif
        #define BOOST 10
        __constant float or = 2;
        double delta(double v, int i) { return v + pow(i - 1, or); }

        kernel void rd_compute(global double *a, global double *b, global double *new_a, global double *new_b) {
            const double _W1 = BOOST;
            int x = get_global_id(0);
            new_a[x] = delta(_W1 * b[x], x) + a[x];
        }"""
    a, b = step(kernel_rule(code), [np.zeros((1, 1, 4)), np.ones((1, 1, 4))], steps=3)
    # The kernel never writes b, which keeps its values.
    assert np.allclose(a.ravel(), [33, 30, 33, 42]) and (b == 1).all()


def test_parameters_keep_eight_places():
    got = evaluate(["gamma", "tiny"], np.zeros((1, 1, 4)), params={"gamma": 0.3, "tiny": 1e-9})
    assert got["gamma"][0, 0, 0] == 0.30000001 and got["tiny"][0, 0, 0] == 0


def test_diffusion_follows_its_exact_solution():
    _, y, x = np.indices((1, 36, 60))
    wave = np.sin(2 * np.pi * x / 60) * np.cos(2 * np.pi * y / 36)
    rule = formula_rule("delta_a = D * laplacian_a;", {"timestep": 0.125, "D": 0.5})
    got = step(rule, [wave.astype(np.float32)], steps=400)[0]
    decay = np.exp(-0.5 * 50 * ((2 * np.pi / 60) ** 2 + (2 * np.pi / 36) ** 2))
    assert 0.3 < decay < 0.4 and np.abs(got - decay * wave).max() < 0.002


def test_inbuilt_gray_scott():
    a, b = RANDOM.uniform(size=(2, 3, 4, 5))
    params = {"timestep": 0.5, "D_a": 0.125, "D_b": 0.0625, "k": 0.25, "F": 0.03125}
    elements = "".join(f'<param name="{name}">{value}</param>' for name, value in params.items())
    got = step(f'<rule name="Gray-Scott" type="inbuilt" wrap="0">{elements}</rule>', [a, b])

    def spread(v):
        padded = np.pad(v, 1, "edge")
        return sum(np.roll(padded, by, axis) for by in (1, -1) for axis in range(3))[1:-1, 1:-1, 1:-1] - 6 * v

    assert np.allclose(got[0], a + 0.5 * (0.125 * spread(a) - a * b * b + 0.03125 * (1 - a)))
    assert np.allclose(got[1], b + 0.5 * (0.0625 * spread(b) + a * b * b - 0.28125 * b))


run_tests(globals())
