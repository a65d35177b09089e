/* The CPU. A kernel is cut at its barriers into steps, each step is vectorised across work-items, and loops
 * over a group's items are put around it. docs/devices/host.md explains the whole. */
#include <string.h>

#include <llvm-c/DebugInfo.h>

#include "ir/inspect.h"
#include "ir/shim_flow.h"
#include "passes/barriers/barriers.h"
#include "passes/legalise/legalise.h"
#include "passes/lower/lower.h"
#include "passes/workarounds/workarounds.h"
#include "targets/host/bfloat.h"
#include "targets/host/image.h"
#include "targets/host/kernel/host.h"
#include "targets/host/kernel/level.h"

static bool is_debugged(LLVMValueRef kernel) {
    return kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_DEBUG);
}

/* How a vector wider than 16 bytes is passed depends on the level, and helpers are compiled only once. */
static bool passes_wide_vectors(struct kiln_job *job, LLVMValueRef fn) {
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(fn));
    for (unsigned i = 0; i <= LLVMCountParams(fn); i++) {
        LLVMTypeRef type = i ? LLVMTypeOf(LLVMGetParam(fn, i - 1)) : result;
        if (LLVMTypeIsSized(type) && kiln_size_of(job, type) > 16)
            return true;
    }
    return false;
}

/* Optimises each kernel as the code of one work-item. Induction variables are not widened, as they may
 * become vectors. */
static bool optimise_items(struct kiln_job *job) {
    bool checks = job->session->options.check_kernels; /* they see only the accesses of the kernel itself */
    kiln_each_function(fn, job->module) {
        if (is_debugged(fn) || (checks && kiln_is_kernel(fn))) {
            kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "optnone", 0);
            kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "noinline", 0);
        } else if (!kiln_is_kernel(fn) && !LLVMIsDeclaration(fn) &&
                   ((checks && !kiln_host_notes_failure(fn)) || passes_wide_vectors(job, fn))) {
            kiln_remove_attribute(fn, KILN_FUNCTION_INDEX, "noinline");
            kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "alwaysinline", 0);
        }
    }
    kiln_run_llvm(job,
                  "always-inline,function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
                  "loop-mssa(licm,loop-rotate,licm),loop(loop-deletion,loop-unroll-full),sroa,gvn<no-pre>,"
                  "instcombine<no-verify-fixpoint>,dse)");
    kiln_each_function(fn, job->module)
        if (kiln_is_kernel(fn) && !kiln_attribute(fn, KILN_FUNCTION_INDEX, "optnone"))
            kiln_host_restore_casts(job, fn);
    kiln_run_llvm(job, "function(early-cse,adce,simplifycfg)");
    kiln_normalise_flow(job);
    return true;
}

static bool has_atomics(LLVMValueRef fn) {
    kiln_each_instruction(inst, fn)
        if (kiln_has_effect(inst) && !kiln_is_plain_access(inst) && !LLVMIsAMemIntrinsic(inst))
            return true;
    return false;
}

static struct host_kernel *cut_into_steps(struct kiln_job *job, LLVMValueRef fn) {
    struct host_kernel *kernel = kiln_new(job->arena, struct host_kernel, 1);
    *kernel = (struct host_kernel){
        .job = job,
        .fn = fn,
        .name = kiln_format(job->arena, "%s", kiln_name(fn)),
        .signature = kiln_signature_of(job, fn),
        .debugged = is_debugged(fn),
        .sanitised = kiln_attribute(fn, KILN_FUNCTION_INDEX, "sanitize_address"),
        .gang = {[KILN_HOST_BASELINE] = 1},
    };
    kernel->whole = kernel->debugged || kernel->sanitised || job->session->options.check_kernels;
    kiln_group_size(fn, KILN_TAG_REQD, kernel->required_size);
    kiln_group_size(fn, KILN_TAG_HINT, kernel->hinted_size);
    kiln_host_place_shared(kernel);
    kiln_host_copy_written_structs(kernel);
    if (!kernel->whole)
        kiln_host_expand_private_copies(kernel);
    kiln_host_split_at_barriers(kernel);
    if (!kernel->whole) {
        kiln_host_add_pause(kernel);
        kiln_host_orient(kernel);
    }
    kiln_host_place_private(kernel);
    kiln_host_find_variables(kernel);
    kernel->has_atomics = has_atomics(fn);
    kernel->joins_groups =
        !kernel->whole && !kernel->barriers.len && !kernel->shared.size && !kiln_host_sees_group_x(fn);
    if (kernel->whole) {
        kiln_host_make_resumable(kernel);
        return kernel;
    }
    kiln_host_extract_steps(kernel);
    kiln_each(step, kernel->steps)
        kiln_host_split_accesses(job, step.scalar);
    return kernel;
}

static bool lower_kernels(struct kiln_job *job) {
    struct kiln_values functions = kiln_kernels(job);
    struct host_kernels kernels = {0};
    kiln_host_expose_shared(job);
    kiln_each(fn, functions)
        kiln_push(job->arena, &kernels, cut_into_steps(job, fn));

    kiln_each(fn, functions)
        kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "optnone", 0); /* it is only read from now on */
    kiln_run_llvm(job, "function(mem2reg,scalarizer,early-cse,simplifycfg,loop-mssa(licm),adce)");
    kiln_normalise_flow(job);
    struct kiln_values steps = {0};
    kiln_each(kernel, kernels)
        for (size_t i = 0; !kernel->whole && i < kernel->steps.len; i++)
            kiln_push(job->arena, &steps, kernel->steps.at[i].scalar);

    kiln_host_unroll_walks(job, &steps);
    kiln_each(kernel, kernels) {
        if (kernel->whole)
            continue;
        kiln_host_find_trip_counts(kernel);
        kiln_host_vectorise(kernel);
    }
    kiln_host_build_table(job, &kernels);
    kiln_each(fn, functions)
        LLVMDeleteFunction(fn);
    return true;
}

static bool add_loops(struct kiln_job *job) {
    /* Without -g the lines are there for diagnostics only, and the back end is faster without them. */
    if (!LLVMGetModuleFlag(job->module, "Dwarf Version", strlen("Dwarf Version")))
        LLVMStripModuleDebugInfo(job->module);
    kiln_each_function(fn, job->module)
        if (!LLVMIsDeclaration(fn))
            LLVMSetLinkage(fn, LLVMInternalLinkage);
    kiln_run_llvm(job, "globaldce,function(mem2reg,adce)");
    return kiln_link_target_library(job);
}

/* See shared.c. */
static bool lower_unshared_atomics(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values insts = kiln_all_instructions(job);
    kiln_each(inst, insts) {
        if ((LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst)) &&
            LLVMIsAtomicSingleThread(inst)) {
            kiln_shim_lower_atomic(inst);
            changed = true;
        }
    }
    return changed;
}

/* There is no instcombine here: it would turn the masks back into vectors of i1. */
static bool optimise(struct kiln_job *job) {
    kiln_run_llvm(job, "always-inline,globaldce,function(sroa,early-cse<memssa>,simplifycfg,loop-mssa(licm),"
                       "loop(loop-deletion),early-cse,adce,simplifycfg)");
    kiln_host_drop_last_stores(job);
    return true;
}

static bool sanitise(struct kiln_job *job) {
    if (job->session->options.sanitize_address)
        kiln_run_llvm(job, "asan");
    return job->session->options.sanitize_address;
}

static const struct kiln_pass passes[] = {
    {"local-params", kiln_lower_local_params},
    {"host-library", kiln_link_target_library},
    {"host-queries", kiln_host_lower_queries},
    {"host-optimise-items", optimise_items},
    {"host-huge-conversions", kiln_work_around_huge_conversions},
    {"host-kernels", lower_kernels},
    {"host-atomics", lower_unshared_atomics},
    {"host-loops", add_loops},
    {"host-optimise", optimise},
    {"host-bit-selects", kiln_work_around_bit_selects},
    {"host-half-signs", kiln_work_around_half_signs},
    {"host-bfloat", kiln_host_link_bfloat},
    {"host-sanitise", sanitise},
    {0},
};

static void start_back_end(void) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInitializeNativeAsmParser();
}

static bool is_arch(const char *name) {
    return kiln_host_level_named(name) < KILN_HOST_LEVELS;
}

KILN_EMBED_LIBRARY(host_start, host_end);

const struct kiln_target kiln_host_target = {
    .name = "host",
    .platform = "host",
    .id = KILN_TARGET_HOST,
    .triple = KILN_HOST_TRIPLE,
    .data_layout = KILN_HOST_LAYOUT,
    .triple_start = "", /* whatever no other target takes */
    .runs_in_process = true,
    .has_generic_pointers = true,
    .points_to_writable = true,
    .library = {host_start, host_end},
    .passes = passes,
    .start_back_end = start_back_end,
    .is_arch = is_arch,
    .arch_advice = "name baseline, avx2 or avx512",
    .missing_tool = kiln_host_missing_tool,
    .add_images = kiln_host_add_image,
};
