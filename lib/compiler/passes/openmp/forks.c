/* Parallel constructs, which clang writes as a function for the body and a call that forks.
 *   push_num_threads(n); if (c) fork(body) else { serialized_parallel(); body(); end_serialized_parallel(); }
 *     ->  fork(c ? n : 1, body)
 */
#include <string.h>

#include "ir/shim_legalise.h"
#include "passes/openmp/kmpc.h"

#define SERIALISED "__kmpc_serialized_parallel"
enum { PUSHED_THREADS = 2 };

bool kiln_is_outlined(LLVMValueRef fn) {
    return fn && kiln_is_local(fn) && strstr(kiln_name(fn), ".omp_outlined");
}

bool kiln_asks_for_threads(LLVMValueRef fork) {
    return !LLVMIsNull(LLVMGetOperand(fork, FORK_THREADS));
}

void kiln_inline_debug_copies(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values calls = kiln_calls_in(job, fn, "");
    kiln_each(call, calls) {
        const char *name = kiln_callee_name(call), *suffix = NULL;
        for (const char *at = name; (at = strstr(at, "_debug__")); at++)
            suffix = at + strlen("_debug__");
        if (suffix && !suffix[strspn(suffix, ".0123456789")] &&
            (kiln_is_outlined(kiln_callee(call)) || kiln_starts_with(name, "__omp_offloading_")))
            kiln_shim_inline_call(call);
    }
}

/* The block that runs the body alone leads to the fork's instead. */
static void merge_serial_way(struct kiln_job *job, LLVMValueRef fork, LLVMBasicBlockRef serial) {
    LLVMValueRef is_parallel = kiln_add_local(job, kiln_function_of(fork), kiln_int_type(job, 1));
    LLVMBasicBlockRef parallel = LLVMGetInstructionParent(fork), both = kiln_shim_split_block(fork, "fork");
    kiln_build_before(job, LLVMGetBasicBlockTerminator(parallel));
    LLVMBuildStore(job->builder, kiln_int(job, 1, true), is_parallel);
    kiln_build_instead_of_rest(job, LLVMGetFirstInstruction(serial));
    LLVMBuildStore(job->builder, kiln_int(job, 1, false), is_parallel);
    LLVMBuildBr(job->builder, both);

    kiln_build_before(job, fork);
    LLVMValueRef condition = LLVMBuildLoad2(job->builder, kiln_int_type(job, 1), is_parallel, "");
    LLVMSetOperand(fork, FORK_THREADS,
                   LLVMBuildSelect(job->builder, condition, LLVMGetOperand(fork, FORK_THREADS),
                                   kiln_int(job, 32, 1), ""));
}

void kiln_prepare_forks(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values calls = kiln_calls_in(job, fn, "");
    LLVMValueRef none = kiln_int(job, 32, 0), threads = none, fork = NULL;
    bool has_merged = false;
    kiln_each(call, calls) {
        if (kiln_is_call_to(call, "__kmpc_push_num_threads"))
            threads = LLVMGetOperand(call, PUSHED_THREADS);
        if (kiln_is_call_to(call, KMPC_FORK))
            LLVMSetOperand(fork = call, FORK_THREADS, threads);
        if (kiln_is_call_to(call, KMPC_FORK) || kiln_is_call_to(call, SERIALISED))
            threads = none;
        if (fork && kiln_callee(call) == LLVMGetOperand(fork, FORK_BODY)) {
            merge_serial_way(job, fork, LLVMGetInstructionParent(call));
            has_merged = true;
        }
    }
    if (has_merged)
        kiln_shim_remove_unreachable_blocks(fn);
}

/* A body's first two parameters point to the numbers by which the host's runtime knows the thread. */
LLVMValueRef kiln_build_body_call(struct kiln_job *job, LLVMValueRef fork, LLVMValueRef body) {
    LLVMValueRef zero = LLVMGetNamedGlobal(job->module, "kiln.thread");
    struct kiln_values args = {0}, passed = kiln_arguments(job, fork);
    zero = zero ? zero : kiln_add_constant(job, kiln_int(job, 32, 0), "kiln.thread");
    kiln_push(job->arena, &args, zero);
    kiln_push(job->arena, &args, zero);
    for (size_t i = FORK_ARGUMENTS; i < passed.len; i++)
        kiln_push(job->arena, &args, passed.at[i]);
    return kiln_build_action(job, kiln_name(body), args.at, args.len);
}

LLVMValueRef kiln_call_as_thread(struct kiln_job *job, LLVMValueRef fork, LLVMValueRef thread,
                                 LLVMValueRef threads) {
    kiln_build_before(job, fork);
    LLVMValueRef outer =
        kiln_build_call(job, OWN_PREFIX "fork", kiln_int_type(job, 32), KILN_VALUES(thread, threads));
    LLVMValueRef call = kiln_build_body_call(job, fork, LLVMGetOperand(fork, FORK_BODY));
    kiln_build_action(job, OWN_PREFIX "join", KILN_VALUES(outer));
    LLVMInstructionEraseFromParent(fork);
    return call;
}
