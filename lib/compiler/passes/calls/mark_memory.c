/* Note which kernels need the heap or stacks, and how large a stack should be unless the user says.
 * Needs: recursion lowered.  Leaves: kernel flags.
 *   a cycle whose largest frame has 48 bytes  ->  KILN_USES_STACKS, with room for over 1,000 of those
 */
#include <string.h>

#include "passes/calls/calls.h"

enum {
    DEPTH = 1100,               /* of frames, with some to spare for what the deepest calls */
    FOR_GROWTH = 256 << 10,     /* for variable-length arrays and alloca */
    GROWTH_PER_FRAME = 1 << 10, /* and for those in each frame of a cycle */
};

static bool is_named(LLVMValueRef value, const char *name) {
    return strcmp(kiln_name(value), name) == 0;
}

static bool is_heap(LLVMValueRef value) {
    return is_named(value, KILN_HEAP_OF_LAUNCH);
}

static bool is_exit_flag(LLVMValueRef value) {
    return is_named(value, KILN_EXIT_FLAG);
}

static bool is_of_wave(LLVMValueRef value) {
    return is_named(value, KILN_STACK_OF_ITEM) || is_named(value, KILN_STACK_SIZE) || is_exit_flag(value);
}

static uint64_t stack_bytes(struct kiln_job *job, LLVMValueRef kernel) {
    uint64_t once = 0, repeated = 0, growth = 0;
    struct kiln_values reached = kiln_reached_from(job, kernel);
    kiln_each(fn, reached) {
        if (!LLVMIsAFunction(fn))
            continue;
        bool grows = kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_GROWS);
        uint64_t bytes = kiln_frame_bytes(fn) + (grows ? GROWTH_PER_FRAME : 0);
        if (!kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_REPEATS))
            once += bytes;
        else if (bytes > repeated)
            repeated = bytes;
        growth = grows ? FOR_GROWTH : growth;
    }
    return once + DEPTH * repeated + growth;
}

static uint32_t doublings_for(uint64_t bytes) {
    uint32_t flags = 0, flag = KILN_STACK_DOUBLINGS & -KILN_STACK_DOUBLINGS;
    for (uint64_t size = KILN_LEAST_STACK; size < bytes && flag & KILN_STACK_DOUBLINGS; size *= 2, flag *= 2)
        flags |= flag;
    return flags;
}

static bool meets_in_cycle(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_map meeting = kiln_reaching(job, kiln_is_meeting_point);
    struct kiln_values reached = kiln_reached_from(job, kernel);
    kiln_each(fn, reached)
        if (LLVMIsAFunction(fn) && kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_REPEATS) &&
            kiln_map_get(&meeting, fn))
            return true;
    return false;
}

bool kiln_mark_memory(struct kiln_job *job) {
    struct kiln_map allocating = kiln_reaching(job, is_heap), in_waves = kiln_reaching(job, is_of_wave),
                    exiting = kiln_reaching(job, is_exit_flag);
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        if (kiln_map_get(&allocating, kernel))
            kiln_add_kernel_flags(job, kernel, KILN_USES_HEAP);
        if (kiln_map_get(&in_waves, kernel))
            kiln_add_kernel_flags(
                job, kernel, KILN_USES_STACKS | KILN_RUNS_IN_WAVES | doublings_for(stack_bytes(job, kernel)));
        if (kiln_map_get(&in_waves, kernel) && meets_in_cycle(job, kernel))
            kiln_set_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_MERGED, "");
        if (kiln_map_get(&exiting, kernel))
            kiln_add_kernel_flags(job, kernel, KILN_MAY_EXIT);
    }
    return allocating.len || in_waves.len;
}
