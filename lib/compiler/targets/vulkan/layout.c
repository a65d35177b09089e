#include "targets/vulkan/layout.h"

#include "analysis/initialiser.h"
#include "ir/address.h"
#include "ir/inspect.h"

/* No address is null, and each keeps any alignment that a variable is likely to ask for. */
enum { POOL_START = 1 << 20, OWN_START = 1 << 30, GRAIN = 8 };

/* The layout of one space. */
struct layout {
    struct kiln_job *job;
    enum kiln_space space;
    struct arrays *arrays;
    bool has_forged_pointers; /* that come from integers */
    uint64_t next_own;
    struct kiln_map traced;     /* the accesses to variables that have an array of their own */
    struct kiln_map pooled;     /* a function -> the list of its variables that have no array of their own */
    struct kiln_values statics; /* the same for those that belong to no function */
};

static bool is_here(const struct layout *layout, LLVMValueRef value) {
    return value && kiln_is_pointer(value) && kiln_is_in_space(layout->job, value, layout->space);
}

static uint64_t size_of(struct kiln_job *job, LLVMValueRef variable) {
    return LLVMIsAAllocaInst(variable) ? kiln_alloca_size(job, variable) : kiln_variable_size(job, variable);
}

/* Only dynamic shared memory has no definition. */
static bool is_dynamic(LLVMValueRef variable) {
    return LLVMIsAGlobalVariable(variable) && LLVMIsDeclaration(variable);
}

static struct array *add_array(struct layout *layout, uint64_t start) {
    struct array *array = kiln_new(layout->job->arena, struct array, 1);
    *array = (struct array){layout->space, .start = start};
    kiln_push(layout->job->arena, layout->arrays, array);
    return array;
}

/* Puts it at `free` or soon after, and returns its end. */
static uint64_t settle(struct kiln_job *job, struct array *array, LLVMValueRef variable, LLVMValueRef kernel,
                       uint64_t free) {
    unsigned align =
        LLVMIsAAllocaInst(variable) ? LLVMGetAlignment(variable) : kiln_variable_alignment(job, variable);
    uint64_t address = kiln_round_up(free, align), size = size_of(job, variable);
    uint64_t end = address + (size || is_dynamic(variable) ? size : 1);
    kiln_push(job->arena, &array->residents, (struct resident){variable, kernel, address});
    array->size = end - array->start > array->size ? end - array->start : array->size;
    array->is_growing |= is_dynamic(variable);
    return end;
}

/* ---- Variables with an array of their own ---- */

static bool passes_pointer_on(LLVMValueRef inst) {
    return LLVMIsAGetElementPtrInst(inst) || LLVMIsAPHINode(inst) || LLVMIsASelectInst(inst);
}

/* Lists the pointers that are made from the variable, within fn unless that is NULL. False if one is handed on, or
 * meets another variable's. */
static bool trace(const struct layout *layout, LLVMValueRef variable, LLVMValueRef fn,
                  struct kiln_values *pointers) {
    struct kiln_arena *arena = layout->job->arena;
    struct kiln_map seen = {0};
    kiln_set_add(arena, &seen, variable);
    kiln_push(arena, pointers, variable);
    kiln_each(pointer, *pointers) {
        kiln_each_use(use, pointer) {
            LLVMValueRef user = LLVMGetUser(use);
            if (!LLVMIsAInstruction(user) || (fn && kiln_function_of(user) != fn))
                continue;
            if (passes_pointer_on(user)) {
                if (kiln_set_add(arena, &seen, user))
                    kiln_push(arena, pointers, user);
            } else if (LLVMIsAPtrToIntInst(user)
                           ? layout->has_forged_pointers
                           : !LLVMIsAICmpInst(user) && kiln_address_of(user) != pointer) {
                return false;
            }
        }
    }
    kiln_each(pointer, *pointers)
        for (int i = 0; pointer != variable && i < LLVMGetNumOperands(pointer); i++) {
            LLVMValueRef source = LLVMGetOperand(pointer, i);
            if (kiln_is_pointer(source) && !kiln_map_get(&seen, source) && !LLVMIsUndef(source) &&
                !LLVMIsAConstantPointerNull(source))
                return false;
        }
    return true;
}

static struct kiln_values *pooled_in(struct layout *layout, LLVMValueRef fn) {
    if (!kiln_map_get(&layout->pooled, fn))
        kiln_map_put(layout->job->arena, &layout->pooled, fn,
                     kiln_new(layout->job->arena, struct kiln_values, 1));
    return kiln_map_get(&layout->pooled, fn);
}

static void add_variable(struct layout *layout, LLVMValueRef variable, LLVMValueRef fn) {
    struct kiln_job *job = layout->job;
    struct kiln_values pointers = {0};
    if (!trace(layout, variable, fn, &pointers)) {
        kiln_push(job->arena, fn ? pooled_in(layout, fn) : &layout->statics, variable);
        return;
    }
    struct array *array = add_array(layout, layout->next_own);
    array->alloca = LLVMIsAAllocaInst(variable);
    uint64_t end = settle(job, array, variable, fn, array->start);
    array->size = end - (array->start = array->residents.at[0].address);
    layout->next_own = kiln_round_up(end + GRAIN + (array->is_growing ? POOL_START : 0), GRAIN);
    kiln_each(pointer, pointers)
        kiln_each_use(use, pointer) {
            LLVMValueRef user = LLVMGetUser(use);
            if (LLVMIsAInstruction(user) && kiln_address_of(user) == pointer &&
                (!fn || kiln_function_of(user) == fn)) {
                kiln_push(job->arena, &array->accesses, user);
                kiln_set_add(job->arena, &layout->traced, user);
            }
        }
}

static void add_variables_of(struct layout *layout, LLVMValueRef fn) {
    struct kiln_map seen = {0};
    kiln_each_instruction(inst, fn) {
        if (LLVMIsAAllocaInst(inst) && layout->space == SPACE_PRIVATE)
            add_variable(layout, inst, fn);
        for (int i = 0; layout->space == SPACE_SHARED && i < LLVMGetNumOperands(inst); i++) {
            LLVMValueRef variable = LLVMIsAGlobalVariable(LLVMGetOperand(inst, i));
            if (is_here(layout, variable) && kiln_set_add(layout->job->arena, &seen, variable))
                add_variable(layout, variable, fn);
        }
    }
}

/* ---- Pools ---- */

static struct kiln_values accesses_to_pool(const struct layout *layout, LLVMValueRef fn) {
    struct kiln_values accesses = {0};
    kiln_each_instruction(inst, fn)
        if (is_here(layout, kiln_address_of(inst)) && !kiln_map_get(&layout->traced, inst))
            kiln_push(layout->job->arena, &accesses, inst);
    return accesses;
}

/* A function's variables follow those of all its callers. Returns their end. */
static uint64_t fill_pool(struct layout *layout, struct array *pool, LLVMValueRef fn, uint64_t free) {
    struct kiln_values accesses = accesses_to_pool(layout, fn), *variables = pooled_in(layout, fn);
    kiln_each(access, accesses)
        kiln_push(layout->job->arena, &pool->accesses, access);
    for (int dynamic = 0; dynamic < 2; dynamic++)
        kiln_each(variable, *variables)
            if (is_dynamic(variable) == dynamic)
                free = settle(layout->job, pool, variable, fn, free);
    return free;
}

/* Kernels whose helpers use a pool have to share one. Any other kernel has its own. */
static void add_pools(struct layout *layout, struct kiln_values callees_first) {
    struct kiln_job *job = layout->job;
    struct array *common = add_array(layout, POOL_START);
    uint64_t first_free = POOL_START;
    kiln_each(variable, layout->statics)
        first_free = settle(job, common, variable, NULL, first_free);

    struct kiln_map sharing = {0}, starts = {0};
    kiln_each(fn, callees_first) {
        bool shares =
            layout->statics.len ||
            (!kiln_is_kernel(fn) && (pooled_in(layout, fn)->len || accesses_to_pool(layout, fn).len));
        kiln_each_instruction(inst, fn)
            shares |= kiln_callee(inst) && kiln_map_get(&sharing, kiln_callee(inst));
        if (shares)
            kiln_set_add(job->arena, &sharing, fn);
    }
    for (size_t i = callees_first.len; i-- > 0;) {
        LLVMValueRef fn = callees_first.at[i];
        uint64_t free = kiln_is_kernel(fn) ? first_free : (uintptr_t)kiln_map_get(&starts, fn);
        if (kiln_map_get(&sharing, fn) || kiln_is_kernel(fn))
            free = fill_pool(layout, kiln_map_get(&sharing, fn) ? common : add_array(layout, POOL_START), fn,
                             free);
        kiln_each_instruction(inst, fn)
            if (kiln_callee(inst) && (uintptr_t)kiln_map_get(&starts, kiln_callee(inst)) < free)
                kiln_map_put(job->arena, &starts, kiln_callee(inst), (void *)(uintptr_t)free);
    }
}

struct arrays kiln_lay_out_arrays(struct kiln_job *job) {
    static const enum kiln_space spaces[] = {SPACE_PRIVATE, SPACE_SHARED, SPACE_CONSTANT};
    struct arrays arrays = {0};
    struct kiln_values functions = kiln_callees_first(job, kiln_kernels(job)),
                       all = kiln_all_instructions(job);
    for (size_t i = 0; i < KILN_COUNT(spaces); i++) {
        struct layout layout = {job, spaces[i], &arrays, .next_own = OWN_START};
        kiln_each(inst, all)
            layout.has_forged_pointers |= LLVMIsAIntToPtrInst(inst) && is_here(&layout, inst);
        kiln_each_global(variable, job->module)
            if (is_here(&layout, variable) && layout.space != SPACE_SHARED)
                add_variable(&layout, variable, NULL);
        kiln_each(fn, functions)
            add_variables_of(&layout, fn);
        add_pools(&layout, functions);
    }
    return arrays;
}
