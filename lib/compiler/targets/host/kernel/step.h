/* The functions of type kiln_host_step. */
#ifndef KILN_TARGETS_HOST_KERNEL_STEP_H
#define KILN_TARGETS_HOST_KERNEL_STEP_H

#include "targets/host/kernel/kernel.h"
#include "targets/host/kernel/queries.h"

#define KILN_AS_STEP_INDEX(tag, type, name) STEP_##tag,
enum step_param { KILN_STEP_PARAMS(KILN_AS_STEP_INDEX) STEP_COUNT, STEP_PARAM_COUNT };

/* With 64 bits of result instead of 1, it is a kiln_host_trip_count. */
LLVMValueRef kiln_host_add_step(struct kiln_job *job, const char *name, unsigned result_bits);
/* These build code inside a step. A member of the group has 8 bytes. */
LLVMValueRef kiln_host_build_member(struct kiln_job *job, LLVMValueRef step, size_t offset, LLVMTypeRef type);
LLVMValueRef kiln_host_build_state_address(struct kiln_job *job, LLVMValueRef step, uint64_t offset,
                                           uint64_t size);
LLVMValueRef kiln_host_build_answer(struct kiln_job *job, LLVMValueRef step, enum query query,
                                    unsigned dimension);
/* Computes one of the kernel's parameters, shared variables or queries. NULL for any other value. */
LLVMValueRef kiln_host_build_input(struct host_kernel *kernel, LLVMValueRef step, LLVMValueRef value);
/* Whether a value of a step is loaded from the member of the group that is named. */
bool kiln_host_reads_member(struct kiln_job *job, LLVMValueRef value, size_t offset, size_t size);
#define KILN_READS_MEMBER(job, value, name)                                    \
    kiln_host_reads_member(job, value, offsetof(struct kiln_host_group, name), \
                           sizeof((struct kiln_host_group){0}.name))
/* Whether a pointer of a step is known to point into scratch memory. */
bool kiln_host_is_in_scratch(struct kiln_job *job, LLVMValueRef pointer);
bool kiln_host_is_argument(struct kiln_job *job, LLVMValueRef origin);
/* Whether it is known not to point into a shared variable. */
bool kiln_host_is_outside_shared(struct kiln_job *job, LLVMValueRef pointer);
/* Whether it comes from an argument that is only written, in a kernel that signals to nobody. */
bool kiln_host_is_plain_output(struct kiln_job *job, LLVMValueRef pointer);
/* Whether it comes from an argument whose memory nothing changes while the kernel runs. */
bool kiln_host_is_constant_input(struct kiln_job *job, LLVMValueRef pointer);
/* Whether what is written through one of two origins is sure not to be reached through the other. */
bool kiln_host_are_apart(struct kiln_job *job, LLVMValueRef a, LLVMValueRef b);
/* Compares neighbours along x. */
struct flow *kiln_host_analyse_step(struct kiln_job *job, LLVMValueRef step, bool speculate);
/* Notes the barrier that the item has reached, or 0 if it has finished. Others may have stopped elsewhere if
 * the kernel tracks its items or the step may pause. */
void kiln_host_build_arrival(struct host_kernel *kernel, LLVMValueRef step, unsigned barrier, bool may_pause);
/* Whether the item waits at the barrier, which is an i32. */
LLVMValueRef kiln_host_build_is_waiting(struct host_kernel *kernel, LLVMValueRef step, LLVMValueRef barrier);
/* The arrivals hold only one pause, so an item that sits out its step notes again where it has paused itself. */
void kiln_host_build_other_pause(struct host_kernel *kernel, LLVMValueRef step);

#endif
