/* Tasks, which the thread that meets them runs at once, so that every dependence and wait is met.
 *   %t = task_alloc(size, shareds_size, @entry); ...; task(%t)  ->  %t = alloca; ...; entry(0, %t)
 */
#include "passes/openmp/kmpc.h"

enum { ALLOC_FLAGS = 2, ALLOC_SIZE, ALLOC_SHAREDS_SIZE, ALLOC_ENTRY };
enum { TASK_OPERAND = 2 };
enum { LOOP_LOWER = 4, LOOP_UPPER, LOOP_STEP, LOOP_NOGROUP, LOOP_SCHEDULE, LOOP_AMOUNT, LOOP_DUPLICATE };
/* Where clang's kmp_task_t holds what its runtime sets. */
enum { TASK_SHAREDS = 0, TASK_ENTRY = 8, TASK_PART = 16 };
enum { TASK_ALIGN = 64, FINAL = 2 };

static LLVMValueRef add_bytes(struct kiln_job *job, LLVMValueRef alloc, unsigned operand) {
    uint64_t size = LLVMConstIntGetZExtValue(LLVMGetOperand(alloc, operand));
    LLVMValueRef bytes =
        kiln_add_local(job, kiln_function_of(alloc), LLVMArrayType2(kiln_int_type(job, 8), size));
    LLVMSetAlignment(bytes, size > TASK_ALIGN ? TASK_ALIGN : _Alignof(max_align_t));
    return bytes;
}

static void build_run(struct kiln_job *job, LLVMValueRef alloc, LLVMValueRef task) {
    LLVMTypeRef number = kiln_int_type(job, 32);
    LLVMValueRef is_final =
        LLVMBuildAnd(job->builder, LLVMGetOperand(alloc, ALLOC_FLAGS), kiln_int(job, 32, FINAL), "");
    LLVMValueRef outer = kiln_build_call(job, "kiln_task_begin", number, KILN_VALUES(is_final));
    kiln_build_call(job, kiln_name(LLVMGetOperand(alloc, ALLOC_ENTRY)), number,
                    KILN_VALUES(kiln_int(job, 32, 0), task));
    kiln_build_action(job, "kiln_task_end", KILN_VALUES(outer));
}

/* Each task starts as a copy of the pattern that clang has filled in. */
static void lower_taskloop(struct kiln_job *job, LLVMValueRef alloc, LLVMValueRef call) {
    LLVMBuilderRef builder = job->builder;
    LLVMTypeRef word = kiln_int_type(job, 64);
    LLVMValueRef pattern = LLVMGetOperand(call, TASK_OPERAND), task = add_bytes(job, alloc, ALLOC_SIZE);
    kiln_build_before(job, call);
    LLVMValueRef lower = LLVMBuildLoad2(builder, word, LLVMGetOperand(call, LOOP_LOWER), "");
    LLVMValueRef upper = LLVMBuildLoad2(builder, word, LLVMGetOperand(call, LOOP_UPPER), "");
    LLVMValueRef count = kiln_build_call(
        job, "kiln_taskloop_count", word,
        KILN_VALUES(lower, upper, LLVMGetOperand(call, LOOP_SCHEDULE), LLVMGetOperand(call, LOOP_AMOUNT)));
    LLVMValueRef index = kiln_build_loop(job, call, count);
    LLVMBuildMemCpy(builder, task, sizeof(void *), pattern, sizeof(void *),
                    LLVMGetOperand(alloc, ALLOC_SIZE));
    LLVMValueRef is_last =
        kiln_build_call(job, "kiln_taskloop_part", kiln_int_type(job, 32), KILN_VALUES(task, count, index));
    LLVMValueRef duplicate = LLVMIsAFunction(LLVMGetOperand(call, LOOP_DUPLICATE));
    if (duplicate)
        kiln_build_action(job, kiln_name(duplicate), KILN_VALUES(task, pattern, is_last));
    build_run(job, alloc, task);
    LLVMInstructionEraseFromParent(call);
}

static bool starts_task(LLVMValueRef call) {
    return kiln_is_call_to(call, "__kmpc_omp_task") || kiln_is_call_to(call, "__kmpc_omp_task_with_deps");
}

static void lower_task(struct kiln_job *job, LLVMValueRef alloc) {
    struct kiln_values users = kiln_users(job, alloc);
    kiln_each(user, users) {
        if (kiln_is_call_to(user, "__kmpc_taskloop")) {
            lower_taskloop(job, alloc, user);
        } else if (starts_task(user)) {
            kiln_build_before(job, user);
            build_run(job, alloc, alloc);
            kiln_replace_and_erase(user, kiln_int(job, 32, 0));
        }
    }
    LLVMValueRef task = add_bytes(job, alloc, ALLOC_SIZE),
                 shareds = add_bytes(job, alloc, ALLOC_SHAREDS_SIZE);
    kiln_build_before(job, alloc);
    LLVMBuildStore(job->builder, shareds, kiln_build_offset(job, task, TASK_SHAREDS));
    LLVMBuildStore(job->builder, LLVMGetOperand(alloc, ALLOC_ENTRY),
                   kiln_build_offset(job, task, TASK_ENTRY));
    LLVMBuildStore(job->builder, kiln_int(job, 32, 0), kiln_build_offset(job, task, TASK_PART));
    kiln_replace_and_erase(alloc, task);
}

/* An untied task stops at each point where it may change threads, and asks to be started again. */
static void resume_task(struct kiln_job *job, LLVMValueRef call) {
    LLVMValueRef task = LLVMGetOperand(call, TASK_OPERAND), zero = kiln_int(job, 32, 0);
    kiln_build_before(job, call);
    LLVMValueRef entry =
        LLVMBuildLoad2(job->builder, kiln_pointer_type(job), kiln_build_offset(job, task, TASK_ENTRY), "");
    LLVMTypeRef type =
        LLVMFunctionType(LLVMTypeOf(zero), KILN_TYPES(LLVMTypeOf(zero), LLVMTypeOf(task)), false);
    kiln_replace_and_erase(call, LLVMBuildCall2(job->builder, type, entry, KILN_VALUES(zero, task), ""));
}

void kiln_lower_tasks(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values allocs = kiln_calls_in(job, fn, "__kmpc_omp_task_alloc");
    kiln_each(alloc, allocs)
        lower_task(job, alloc);
    struct kiln_values others = kiln_calls_in(job, fn, "__kmpc_omp_task");
    kiln_each(call, others)
        if (starts_task(call) && LLVMIsALoadInst(LLVMGetOperand(call, TASK_OPERAND)))
            resume_task(job, call);
}
