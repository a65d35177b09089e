/* The CPU. A kernel is cut at its barriers into steps, each step is vectorised across work-items, and loops
 * over a group's items are put around it. docs/internals/host-pipeline.md explains the whole. */
#include "cpu/cpu.h"
#include "passes/legalise/legalise.h"
#include "passes/lower/lower.h"
#include "passes/workarounds/workarounds.h"
#include "targets/host/bfloat.h"
#include "targets/host/image.h"
#include "targets/host/kernel/level.h"
#include "targets/host/loops/loops.h"
#include "targets/host/pipeline.h"
#include "targets/host/prepare/prepare.h"
#include "targets/host/vectorise/inline_math.h"

static bool sanitise(struct kiln_job *job) {
    if (job->session->options.sanitize_address)
        kiln_run_llvm(job, "asan");
    return job->session->options.sanitize_address;
}

#define AS_PASS(name, kind, function) {name, kiln_host_run_stage},
static const struct kiln_pass passes[] = {
    {"local-params", kiln_lower_local_params},
    {"host-subgroups", kiln_host_bind_subgroups},
    {"host-library", kiln_link_target_library},
    {"host-queries", kiln_host_lower_queries},
    {"host-recursion", kiln_host_opt_recursion},
    {"host-optimise-items", kiln_host_optimise_items},
    {"host-huge-conversions", kiln_work_around_huge_conversions},
    KILN_HOST_STAGES(AS_PASS) /* up to host-kernels */
    {"host-atomics", kiln_host_lower_atomics},
    {"host-loops", kiln_host_link_loops},
    {"host-optimise", kiln_host_optimise_loops},
    {"host-math", kiln_host_inline_math},
    {"host-child-loads", kiln_host_opt_child_loads},
    {"host-bit-selects", kiln_work_around_bit_selects},
    {"host-half-signs", kiln_work_around_half_signs},
    {"host-bfloat-nans", kiln_work_around_bfloat_nans},
    {"host-vector-roundings", kiln_work_around_vector_roundings},
    {"host-wide-products", kiln_work_around_wide_products},
    {"host-bfloat", kiln_host_link_bfloat},
    {"host-sanitise", sanitise},
    {"host-long-blocks", kiln_host_split_long_blocks},
    {0},
};

static void start_back_end(struct kiln_job *job) {
    kiln_cpu(job)->start_back_end();
}

static bool is_arch(struct kiln_job *job, const char *name) {
    return kiln_host_level_named(job, name) < KILN_HOST_LEVELS;
}

static const char *arch_advice(struct kiln_job *job) {
    return kiln_cpu(job)->level_advice;
}

KILN_EMBED_LIBRARY(library);

const struct kiln_target kiln_host_target = {
    .name = "host",
    .platform = "host",
    .id = KILN_TARGET_HOST,
    .triple_start = "", /* whatever no other target takes */
    .runs_in_process = true,
    .has_generic_pointers = true,
    .points_to_writable = true,
    .recurses = true,
    .traps = true,
    .has_exact_powers = true,
    .library = library,
    .passes = passes,
    .start_back_end = start_back_end,
    .is_arch = is_arch,
    .arch_advice = arch_advice,
    .missing_tool = kiln_host_missing_tool,
    .add_images = kiln_host_add_image,
};
