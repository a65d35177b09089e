/* Native code that recurses or has variable-length arrays. Each thread gives it a stack for each work-item of one
 * group, and one for real calls, whose size and limit are known whichever thread runs it. */
#ifndef KILN_RUNTIME_HOST_STACKS_H
#define KILN_RUNTIME_HOST_STACKS_H

#include "runtime/base/objects.h"

/* What the threads of one launch have in common. All zero stands for a kernel without stacks. */
struct thread_stacks {
    size_t bytes;                               /* that each thread needs; few of them are ever touched */
    size_t args_size, stacks_param, wave_param; /* in the packed arguments */
    size_t limit_at;
    uint32_t exit_flag;
};

/* One call of a kernel's entry. */
struct group_run {
    kiln_host_entry *entry;
    struct kiln_host_launch launch;
    uint64_t first, end;
    void *scratch, *dynamic_shared;
};

/* `args` are the launch's packed arguments. The plan must stay where it is. */
void stacks_plan(struct thread_stacks *plan, const struct launch *launch, char *args);
/* `memory` is the thread's own plan->bytes, aligned as arguments are. */
void stacks_run(const struct thread_stacks *plan, char *memory, struct group_run *run);

#endif
