#include "case_helpers.h"

#include "kernels/binary_search.h"
#include "kernels/bitonic_sort.h"
#include "kernels/black_scholes.h"
#include "kernels/block_transform.h"
#include "kernels/cheapest_path.h"
#include "kernels/convolve.h"
#include "kernels/dot_product.h"
#include "kernels/edit_distance.h"
#include "kernels/empty.h"
#include "kernels/greyscale.h"
#include "kernels/histogram.h"
#include "kernels/kmeans.h"
#include "kernels/mandelbrot.h"
#include "kernels/matmul.h"
#include "kernels/nbody.h"
#include "kernels/random_walk.h"
#include "kernels/row_norms.h"
#include "kernels/scan.h"
#include "kernels/sparse_product.h"
#include "kernels/stencil.h"
#include "kernels/transpose.h"
#include "kernels/triad.h"

#ifdef BENCH_WITH_CPU_CASES
#include "kernels/cpu/back_projection.h"
#include "kernels/cpu/breadth_first.h"
#include "kernels/cpu/cholesky.h"
#include "kernels/cpu/compaction.h"
#include "kernels/cpu/double_math.h"
#include "kernels/cpu/fft.h"
#include "kernels/cpu/float16_stream.h"
#include "kernels/cpu/hodgkin_huxley.h"
#include "kernels/cpu/julia.h"
#include "kernels/cpu/lattice_boltzmann.h"
#include "kernels/cpu/lennard_jones.h"
#include "kernels/cpu/lookup.h"
#include "kernels/cpu/matvec.h"
#include "kernels/cpu/motion_search.h"
#include "kernels/cpu/ray_trace.h"
#include "kernels/cpu/sha256.h"
#include "kernels/cpu/softmax.h"
#include "kernels/cpu/trial_division.h"
#include "kernels/host_held_out/list.h"
#endif

#define CASE(id) .name = #id, .kernel = #id, .prepare = prepare_##id, .check = check_##id
#define HOST_HELD_OUT(id) {CASE(id), .set = BENCH_HOST_HELD_OUT}
#define MATVEC(id, size) \
    .name = #id "_" #size, .kernel = #id, .prepare = prepare_##id##_##size, .check = check_matvec

const struct bench_case bench_cases[] = {
    {CASE(triad), .set = BENCH_CORE, .memory_bound = true},
    {CASE(dot_product), .set = BENCH_CORE, .memory_bound = true},
    {CASE(stencil), .set = BENCH_CORE, .memory_bound = true},
    {CASE(matmul), .set = BENCH_CORE},
    {CASE(transpose), .set = BENCH_CORE, .memory_bound = true},
    {CASE(nbody), .set = BENCH_CORE},
    {CASE(black_scholes), .set = BENCH_CORE},
    {CASE(mandelbrot), .set = BENCH_CORE},
    {CASE(kmeans), .set = BENCH_CORE},
    {CASE(bitonic_sort), .set = BENCH_CORE},
    {CASE(convolve), .set = BENCH_HELD_OUT},
    {CASE(greyscale), .set = BENCH_HELD_OUT},
    {CASE(random_walk), .set = BENCH_HELD_OUT},
    {CASE(cheapest_path), .set = BENCH_HELD_OUT},
    {CASE(block_transform), .set = BENCH_HELD_OUT},
    {CASE(edit_distance), .set = BENCH_HELD_OUT},
    {CASE(sparse_product), .set = BENCH_EXTRA},
    {CASE(binary_search), .set = BENCH_EXTRA},
    {CASE(row_norms), .set = BENCH_EXTRA},
    {CASE(histogram), .set = BENCH_EXTRA},
    {CASE(scan), .set = BENCH_EXTRA, .memory_bound = true},
#ifdef BENCH_WITH_CPU_CASES
    {CASE(trial_division), .set = BENCH_CPU},
    {CASE(float16_stream), .set = BENCH_CPU, .memory_bound = true},
    {CASE(double_math), .set = BENCH_CPU},
    {CASE(julia), .set = BENCH_CPU},
    {CASE(lookup), .set = BENCH_CPU},
    {CASE(softmax), .set = BENCH_CPU},
    {CASE(ray_trace), .set = BENCH_CPU},
    {CASE(lattice_boltzmann), .set = BENCH_CPU, .memory_bound = true},
    {CASE(lennard_jones), .set = BENCH_CPU},
    {CASE(sha256), .set = BENCH_CPU},
    {CASE(fft), .set = BENCH_CPU},
    {CASE(cholesky), .set = BENCH_CPU},
    {CASE(motion_search), .set = BENCH_CPU},
    {CASE(compaction), .set = BENCH_CPU},
    {CASE(back_projection), .set = BENCH_CPU},
    {CASE(breadth_first), .set = BENCH_CPU},
    {CASE(hodgkin_huxley), .set = BENCH_CPU},
    {MATVEC(matvec_group, small), .set = BENCH_MATVEC},
    {MATVEC(matvec_group, large), .set = BENCH_MATVEC},
    {MATVEC(matvec_warp, small), .set = BENCH_MATVEC},
    {MATVEC(matvec_warp, large), .set = BENCH_MATVEC},
    HOST_HELD_OUT_CASES(HOST_HELD_OUT),
#endif
    {.name = "empty", .kernel = "empty", .prepare = prepare_empty, .set = BENCH_LAUNCH},
};
const size_t bench_case_count = sizeof bench_cases / sizeof *bench_cases;

const struct bench_case *bench_find(const char *name) {
    for (size_t i = 0; i < bench_case_count; i++)
        if (strcmp(bench_cases[i].name, name) == 0)
            return &bench_cases[i];
    return NULL;
}

const char *bench_set_name(enum bench_set set) {
    static const char *const names[] = {
        [BENCH_CORE] = "core",
        [BENCH_LAUNCH] = "launch",
        [BENCH_EXTRA] = "extra",
        [BENCH_HELD_OUT] = "held-out",
        [BENCH_CPU] = "cpu",
        [BENCH_MATVEC] = "matvec",
        [BENCH_HOST_HELD_OUT] = "host-held-out",
    };
    return names[set];
}

struct bench_problem bench_prepare(const struct bench_case *bench, double scale) {
    struct bench_problem problem = {.global = {1, 1, 1}, .local = {1, 1, 1}};
    bench->prepare(&problem, scale);
    bench_reset(&problem);
    return problem;
}

void bench_reset(struct bench_problem *problem) {
    for (struct bench_arg *arg = problem->args; arg < problem->args + problem->arg_count; arg++) {
        if (arg->kind == BENCH_OUTPUT)
            memset(arg->data, 0xff, arg->size); /* NaN, or -1 */
        if (arg->kind == BENCH_ACCUMULATOR)
            memset(arg->data, 0, arg->size);
    }
}

bool bench_check(const struct bench_case *bench, const struct bench_problem *problem) {
    bool right = !bench->check || bench->check(problem);
    if (!right)
        fprintf(stderr, "%s: wrong result\n", bench->name);
    return right;
}

void bench_release(struct bench_problem *problem) {
    while (problem->arg_count)
        free(problem->args[--problem->arg_count].data);
}
