/* Optimise each kernel as the code of one work-item. Induction variables are not widened, as they may
 * become vectors. */
#include "analysis/size.h"
#include "ir/inspect.h"
#include "ir/shim.h"
#include "ir/shim_flow.h"
#include "ir/shim_legalise.h"
#include "passes/barriers/barriers.h"
#include "passes/calls/calls.h"
#include "passes/lower/loop_passes.h"
#include "targets/host/prepare/counted_loops.h"
#include "targets/host/prepare/prepare.h"

enum { SMALL_ARRAY = 128 /* bytes */, MAX_UNROLLED = 1000 /* instructions */, MAX_NESTING = 2 };

static bool is_small_array(struct kiln_job *job, LLVMValueRef value) {
    return LLVMIsAAllocaInst(value) && kiln_size_of(job, LLVMGetAllocatedType(value)) <= SMALL_ARRAY;
}

static bool has_small_array(struct kiln_job *job, LLVMValueRef kernel) {
    kiln_each_instruction(inst, kernel)
        if (is_small_array(job, inst))
            return true;
    return false;
}

/* As in row[k] = f(row[k - 1]), where each turn would wait for a whole vector to pass through memory. While it optimises
 * for size, LLVM makes no second copy of the loop. */
static void forward_stores_between_turns(LLVMValueRef kernel) {
    bool was_small = kiln_attribute(kernel, KILN_FUNCTION_INDEX, "optsize");
    kiln_add_attribute(kernel, KILN_FUNCTION_INDEX, "optsize", 0);
    kiln_shim_run_on_function(kernel, "loop-load-elim");
    if (!was_small)
        kiln_remove_attribute(kernel, KILN_FUNCTION_INDEX, "optsize");
}

/* LLVM's limits on unrolling suit scalar code, in which such an array is small and near. */
static void unroll_over_small_arrays(struct kiln_job *job, LLVMValueRef kernel) {
    if (kiln_shim_is_irreducible(kernel))
        return;
    kiln_shim_run_on_function(kernel, "sroa,loop-simplify,lcssa");
    for (unsigned depth = 0; depth < MAX_NESTING; depth++)
        if (!kiln_host_unroll_counted_loops(kiln_build_flow(job, kernel), is_small_array, MAX_UNROLLED))
            break;
}

static bool is_optimised_kernel(LLVMValueRef fn) {
    return kiln_is_kernel(fn) && !kiln_attribute(fn, KILN_FUNCTION_INDEX, "optnone");
}

bool kiln_host_optimise_items(struct kiln_job *job) {
    bool checks = job->session->options.check_kernels; /* they see only the accesses of the kernel itself */
    kiln_each_function(fn, job->module) {
        if (kiln_host_is_debugged(fn) || (checks && kiln_is_kernel(fn))) {
            kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "optnone", 0);
            kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "noinline", 0);
        } else if (!kiln_is_kernel(fn) && !LLVMIsDeclaration(fn) &&
                   ((checks && !kiln_host_notes_failure(fn)) || kiln_passes_wide_vectors(job, fn))) {
            kiln_remove_attribute(fn, KILN_FUNCTION_INDEX, "noinline");
            kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "alwaysinline", 0);
        }
    }
    kiln_run_llvm(
        job, "always-inline,function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)");
    kiln_run_loop_passes(job,
                         "function(loop-mssa(licm,loop-rotate,licm),loop(loop-deletion,loop-unroll-full))",
                         "function(loop-mssa(licm))");
    kiln_each_function(fn, job->module)
        if (is_optimised_kernel(fn) && has_small_array(job, fn))
            unroll_over_small_arrays(job, fn);
    kiln_run_llvm(job,
                  "function(sroa,gvn<no-pre>,aggressive-instcombine,instcombine<no-verify-fixpoint>,dse)");
    kiln_each_function(fn, job->module) {
        if (!is_optimised_kernel(fn))
            continue;
        if (has_small_array(job, fn) && kiln_measure(fn).instructions <= MAX_UNROLLED)
            forward_stores_between_turns(fn);
        kiln_host_restore_casts(job, fn);
    }
    kiln_run_llvm(job, "function(early-cse,adce,simplifycfg)");
    kiln_normalise_flow(job);
    return true;
}
