/* The calls of the runtime that no region has lowered for its own threads: those of helpers, of nested constructs,
 * and of ordinary kernels. device/openmp.c defines the ones that have an answer.
 *   fork(@body, %a)  ->  kiln_omp_fork(0, 1); body(%a); kiln_omp_join()
 */
#include "passes/openmp/kmpc.h"

/* A barrier that is left binds to a team of one, and cancellation is never on. */
static bool does_nothing(const char *name) {
    static const char *const prefixes[] = {
        "__kmpc_barrier",
        "__kmpc_cancel",
        "__kmpc_copyprivate",
        "__kmpc_dispatch_deinit",
        "__kmpc_dispatch_fini",
        "__kmpc_doacross_",
        "__kmpc_end_masked",
        "__kmpc_end_master",
        "__kmpc_end_ordered",
        "__kmpc_end_reduce",
        "__kmpc_end_single",
        "__kmpc_end_taskgroup",
        "__kmpc_for_static_fini",
        "__kmpc_global_thread_num",
        "__kmpc_omp_reg_task_with_affinity",
        "__kmpc_omp_task_begin_if0",
        "__kmpc_omp_task_complete_if0",
        "__kmpc_omp_taskwait",
        "__kmpc_omp_taskyield",
        "__kmpc_omp_wait_deps",
        "__kmpc_ordered",
        "__kmpc_push_num_threads",
        "__kmpc_push_proc_bind",
        "__kmpc_task_reduction_modifier_fini",
        "__kmpc_taskgroup",
        "__kmpc_taskred_",
    };
    return kiln_starts_with_any(name, prefixes, KILN_COUNT(prefixes));
}

/* `allocate` asks for the memory of a variable, which needs to last no longer than any other. */
static void lower_allocation(struct kiln_job *job, LLVMValueRef call) {
    bool is_aligned = kiln_is_call_to(call, "__kmpc_aligned_alloc");
    LLVMValueRef size = LLVMGetOperand(call, 1 + is_aligned), variable;
    if (LLVMIsAConstantInt(size)) {
        variable = kiln_add_local(job, kiln_function_of(call),
                                  LLVMArrayType2(kiln_int_type(job, 8), LLVMConstIntGetZExtValue(size)));
    } else {
        kiln_build_before(job, call);
        variable = LLVMBuildArrayAlloca(job->builder, kiln_int_type(job, 8), size, "");
    }
    LLVMSetAlignment(variable,
                     is_aligned ? LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1)) : _Alignof(max_align_t));
    kiln_replace_and_erase(call, variable);
}

static void lower_call(struct kiln_job *job, LLVMValueRef call) {
    const char *name = kiln_callee_name(call);
    if (does_nothing(name) || kiln_is_call_to(call, "__kmpc_free")) {
        kiln_replace_and_erase(call, LLVMGetFirstUse(call) ? LLVMConstNull(LLVMTypeOf(call)) : NULL);
    } else if (kiln_is_call_to(call, KMPC_FORK) || kiln_is_call_to(call, KMPC_FORK_TEAMS)) {
        kiln_call_as_thread(job, call, kiln_int(job, 32, 0), kiln_int(job, 32, 1));
    } else if (kiln_starts_with(name, KMPC_REDUCE)) {
        /* Outside a body, it belongs to whichever team has called the function. */
        kiln_reduce_alone(job, call, !kiln_is_outlined(kiln_function_of(call)));
    } else if (kiln_is_call_to(call, "__kmpc_alloc") || kiln_is_call_to(call, "__kmpc_aligned_alloc")) {
        lower_allocation(job, call);
    }
}

void kiln_lower_loops_serially(struct kiln_job *job, LLVMValueRef fn) {
    struct shared_loops loops = kiln_find_shared_loops(job, fn);
    kiln_each(loop, loops)
        kiln_divide_loop(job, loop, loop.is_distribute ? AMONG_TEAMS : AMONG_THREADS, false);
}

void kiln_lower_serially(struct kiln_job *job, LLVMValueRef fn) {
    kiln_lower_loops_serially(job, fn);
    kiln_lower_tasks(job, fn);
    struct kiln_values calls = kiln_calls_in(job, fn, "__kmpc_");
    kiln_each(call, calls)
        lower_call(job, call);
}
