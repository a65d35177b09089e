/* Intel's CPU runtime 2026.2 misjudges which turns of a loop depend on one another, if the loop or its own unrolled
 * copy of it steps over several elements of an array that it writes. It vectorises no loop with a volatile access.
 * Needs: address spaces lowered.
 *   for (...; i += 2) { a[i] += a[i + 3]; ... }  ->  the same, with "if (the driver has the fault) volatile read"
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim_flow.h"
#include "targets/spirv/spirv.h"

/* The accesses of one outermost loop to one array. */
struct array {
    LLVMValueRef address;
    bool has_other_addresses;
    struct kiln_values stores;
};

struct nest {
    struct kiln_map arrays; /* by their source */
    struct KILN_LIST(struct array *) list;
};

/* The driver may find that two pointers which were loaded are the same. */
static const void *key_of(const struct nest *nest, LLVMValueRef source) {
    LLVMValueRef origin = LLVMIsAIntToPtrInst(source) ? LLVMGetOperand(source, 0) : source;
    return LLVMIsAArgument(origin) || LLVMIsAGlobalVariable(origin) || LLVMIsAAllocaInst(origin)
               ? (const void *)origin
               : nest;
}

static void note_access(struct kiln_job *job, struct nest *nest, LLVMValueRef access) {
    LLVMValueRef address = kiln_address_of(access);
    struct kiln_values sources = kiln_sources_of(job, address);
    kiln_each(source, sources) {
        struct array *array = kiln_map_get(&nest->arrays, key_of(nest, source));
        if (!array) {
            *(array = kiln_new(job->arena, struct array, 1)) = (struct array){.address = address};
            kiln_map_put(job->arena, &nest->arrays, key_of(nest, source), array);
            kiln_push(job->arena, &nest->list, array);
        }
        array->has_other_addresses |= address != array->address;
        if (LLVMIsAStoreInst(access))
            kiln_push(job->arena, &array->stores, access);
    }
}

/* One for each block. */
static struct kiln_values find_stores(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_places blocks = kiln_describe_flow(job, fn);
    struct kiln_map nests = {0}, covered = {0}; /* the first from the head of any loop */
    struct KILN_LIST(struct nest *) all = {0};
    for (const struct kiln_shim_block *at = blocks.at; at < blocks.at + blocks.len; at++) {
        if (at->loop == at->block && !at->outer_loop)
            kiln_push(job->arena, &all, kiln_new(job->arena, struct nest, 1));
        if (at->loop == at->block)
            kiln_map_put(job->arena, &nests, at->block,
                         at->outer_loop ? kiln_map_get(&nests, at->outer_loop) : all.at[all.len - 1]);
        kiln_each_in_block(inst, at->block)
            if (at->loop && kiln_is_plain_access(inst))
                note_access(job, kiln_map_get(&nests, at->loop), inst);
    }
    struct kiln_values stores = {0};
    kiln_each(nest, all)
        kiln_each(array, nest->list)
            kiln_each(store, array->stores)
                if (array->has_other_addresses &&
                    kiln_set_add(job->arena, &covered, LLVMGetInstructionParent(store)))
                    kiln_push(job->arena, &stores, store);
    return stores;
}

static bool protect(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values stores = find_stores(job, fn);
    if (!stores.len)
        return false;
    kiln_build_at_start(job, fn);
    LLVMValueRef spare = LLVMBuildAlloca(job->builder, kiln_int_type(job, 32), "spare");
    kiln_each(store, stores) {
        kiln_build_before(job, store);
        LLVMValueRef has_fault = kiln_spirv_has_fault(job, KILN_FAULT_REORDERED_TURNS);
        LLVMValueRef read = LLVMBuildLoad2(job->builder, kiln_int_type(job, 32), spare, "");
        LLVMSetVolatile(read, true);
        kiln_guard(job, read, read, has_fault);
    }
    return true;
}

bool kiln_spirv_avoid_reordered_turns(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values functions = kiln_functions(job);
    kiln_each(fn, functions)
        changed |= !LLVMIsDeclaration(fn) && protect(job, fn);
    return changed;
}
