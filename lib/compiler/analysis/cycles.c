#include "analysis/cycles.h"

#include "ir/kernel.h"
#include "ir/shim_flow.h"

static void add_cycle(void *data, LLVMValueRef *functions, size_t count) {
    struct kiln_cycles *cycles = data;
    struct kiln_values *cycle = kiln_new(cycles->arena, struct kiln_values, 1);
    for (size_t i = 0; i < count; i++) {
        kiln_push(cycles->arena, cycle, functions[i]);
        kiln_map_put(cycles->arena, &cycles->of, functions[i], cycle);
    }
    kiln_push(cycles->arena, &cycles->all, cycle);
}

struct kiln_cycles kiln_find_cycles(struct kiln_job *job) {
    struct kiln_cycles cycles = {.arena = job->arena};
    kiln_shim_each_cycle(job->module, add_cycle, &cycles);
    return cycles;
}

const struct kiln_values *kiln_cycle_of(const struct kiln_cycles *cycles, LLVMValueRef value) {
    return kiln_map_get(&cycles->of, value);
}

bool kiln_reaches_cycle(struct kiln_job *job, const struct kiln_cycles *cycles, LLVMValueRef fn) {
    struct kiln_values reached = cycles->all.len ? kiln_reached_from(job, fn) : (struct kiln_values){0};
    kiln_each(value, reached)
        if (kiln_cycle_of(cycles, value))
            return true;
    return false;
}
