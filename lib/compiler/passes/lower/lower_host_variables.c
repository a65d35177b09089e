/* Have kernels reach the variables that they share with the program, and note what each does with them.
 * Needs: helpers inlined, and kiln-list-variables.  Leaves: no listed variable, but for constants whose address
 * does not matter.
 *   on the host:  load @scale  ->  load @kiln_host_scale_9f...
 *   on a GPU:     load @scale  ->  %scale = load ptr, %kiln_variables + 8 * <its number>;  load %scale
 */
#include "analysis/address_uses.h"
#include "analysis/libc.h"
#include "analysis/variable_list.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "passes/lower/lower.h"

static bool is_listed_variable(struct kiln_job *job, LLVMValueRef value) {
    return LLVMIsAGlobalVariable(value) && kiln_listed(job, value);
}

LLVMValueRef kiln_declare_original(struct kiln_job *job, const struct kiln_listed *entry, LLVMValueRef copy) {
    LLVMValueRef holder = kiln_named_global(job, entry->symbol);
    if (holder && !kiln_is_local(holder))
        return holder;
    if (!holder) /* a function's symbol is marked as the assembler's own spelling */
        holder = kiln_named_global(job, entry->symbol + (*entry->symbol == *KILN_HOSTS_OWN));
    if (holder && kiln_is_local(holder))
        kiln_set_name(holder, kiln_format(job->arena, "%s.local", kiln_name(holder)));
    if (LLVMIsAFunction(copy))
        return LLVMAddFunction(job->module, entry->symbol, LLVMGlobalGetValueType(copy));
    LLVMValueRef original = LLVMAddGlobal(job->module, LLVMGlobalGetValueType(copy), entry->symbol);
    LLVMSetAlignment(original, LLVMGetAlignment(copy));
    return original;
}

LLVMValueRef kiln_declare_listed(struct kiln_job *job, const struct kiln_listed *entry, const char *name) {
    LLVMValueRef global = LLVMAddGlobal(
        job->module, LLVMArrayType2(kiln_int_type(job, 8), entry->size ? entry->size : 1), name);
    LLVMSetGlobalConstant(global, true);
    LLVMSetAlignment(global, entry->align);
    kiln_set_variable_tag(job, global, KILN_TAG_LISTED, kiln_format(job->arena, "%u", entry->index));
    return global;
}

/* ---- What a kernel needs ---- */

static bool loads_pointer(struct kiln_job *job, LLVMValueRef inst) {
    struct kiln_pointer_runs runs = {0};
    if (LLVMIsALoadInst(inst) || kiln_is_atomic_update(inst) || LLVMIsAIntToPtrInst(inst) ||
        LLVMIsAExtractElementInst(inst))
        kiln_find_pointers(job, LLVMTypeOf(inst), false, &runs);
    return runs.len;
}

static bool writes_through_unknown_pointer(LLVMValueRef inst) {
    if (kiln_inline_asm_of(inst))
        return true;
    if (!kiln_written_address(inst))
        return false;
    LLVMValueRef object = kiln_object_of(kiln_written_address(inst));
    return !LLVMIsAAllocaInst(object) && !LLVMIsAGlobalVariable(object) &&
           !(LLVMIsAArgument(object) && kiln_is_kernel(kiln_function_of(inst)));
}

static uint32_t as_flags(unsigned uses) {
    return (uses & USE_MAY_CHANGE ? KILN_POINTER_WRITTEN : 0) | (uses & USE_ESCAPES ? KILN_POINTER_KEPT : 0);
}

static void note_params(struct kiln_job *job, LLVMValueRef kernel, struct kiln_kernel_needs *needs) {
    unsigned count = LLVMCountParams(kernel) - (kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_LOG) != NULL);
    struct kiln_pointer_runs runs = {0};
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef param = LLVMGetParam(kernel, i);
        LLVMTypeRef byval = kiln_byval_type(kernel, i);
        size_t first = runs.len;
        struct kiln_pointer_runs within = kiln_pointers_in_param(job, kernel, i);
        kiln_each(run, within)
            kiln_push(job->arena, &runs, run);
        if (!byval && !kiln_tag(kernel, i + 1, KILN_TAG_LOCAL) && !kiln_tag(kernel, i + 1, KILN_TAG_NUMBER))
            kiln_find_pointers(job, LLVMTypeOf(param), false, &runs);
        for (size_t k = first; k < runs.len; k++) {
            runs.at[k].param = i;
            runs.at[k].flags |= byval ? KILN_POINTER_KEPT : as_flags(kiln_address_uses(job, param, NULL));
            runs.at[k].flags |= needs->pointers.len ? needs->pointers.at[k].flags : 0; /* another target's */
        }
    }
    needs->pointers = runs;
}

static void note_use(struct kiln_job *job, struct kiln_kernel_needs *needs, size_t earlier,
                     struct kiln_variable_use use) {
    for (size_t i = 0; i < earlier; i++)
        if (needs->uses.at[i].variable == use.variable) {
            needs->uses.at[i].flags |= use.flags;
            return;
        }
    kiln_push(job->arena, &needs->uses, use);
}

static void note_needs(struct kiln_job *job, LLVMValueRef kernel, const struct kiln_map *copied,
                       struct kiln_kernel_needs *needs) {
    struct kiln_values reached =
        kiln_reached_until(job, (struct kiln_values){&kernel, 1, 1}, kiln_is_variable);
    struct kiln_map within = {0};
    kiln_each(value, reached) {
        if (!LLVMIsAFunction(value))
            continue;
        kiln_set_add(job->arena, &within, value);
        kiln_each_instruction(inst, value)
            needs->flags |= (loads_pointer(job, inst) ? KILN_FOLLOWS_POINTERS : 0) |
                            (writes_through_unknown_pointer(inst) ? KILN_WRITES_THROUGH_POINTERS : 0);
    }
    size_t earlier = needs->uses.len;
    kiln_each(value, reached) {
        const struct kiln_listed *entry = kiln_map_get(copied, value) ? kiln_listed(job, value) : NULL;
        if (!entry)
            continue;
        unsigned uses = entry->flags & KILN_VARIABLE_FUNCTION ? 0 : kiln_address_uses(job, value, &within);
        note_use(job, needs, earlier, (struct kiln_variable_use){entry->index, as_flags(uses)});
    }
    note_params(job, kernel, needs);
}

/* ---- On a GPU ---- */

static void add_holders(struct kiln_job *job, LLVMValueRef constant, struct kiln_map *set,
                        struct kiln_values *list) {
    kiln_each_use(use, constant) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGlobalVariable(user) && kiln_set_add(job->arena, set, user))
            kiln_push(job->arena, list, user);
        else if (LLVMIsAConstant(user) && !LLVMIsAGlobalValue(user))
            add_holders(job, user, set, list);
    }
}

/* A constant stays in the image unless a kernel could tell that copy from the one that the host points to. */
static struct kiln_values find_copied(struct kiln_job *job, struct kiln_map *set) {
    struct kiln_values copied = {0};
    kiln_each_global(global, job->module)
        if (is_listed_variable(job, global) &&
            (!LLVMIsGlobalConstant(global) || LLVMIsDeclaration(global) ||
             kiln_address_uses(job, global, NULL) & (USE_COMPARES | USE_ESCAPES)) &&
            kiln_set_add(job->arena, set, global))
            kiln_push(job->arena, &copied, global);
    kiln_each(global, copied)
        add_holders(job, global, set, &copied);
    return copied;
}

static void set_number(struct kiln_job *job, LLVMValueRef load, const char *kind, uint64_t number) {
    if (number)
        kiln_set_metadata(job, load, kind, KILN_VALUES(kiln_int(job, 64, number)));
}

static LLVMValueRef build_address(struct kiln_job *job, LLVMValueRef fn, LLVMValueRef variable) {
    const struct kiln_listed *entry = kiln_listed(job, variable);
    kiln_build_at_start(job, fn);
    LLVMValueRef place = kiln_build_offset(job, LLVMGetLastParam(fn), entry->index * sizeof(void *));
    LLVMValueRef address = LLVMBuildLoad2(job->builder, kiln_pointer_type(job), place, kiln_name(variable));
    kiln_set_metadata(job, address, "invariant.load", NULL, 0);
    set_number(job, address, "align", entry->align);
    set_number(job, address, "dereferenceable", entry->size);
    return address;
}

static void load_addresses(struct kiln_job *job, struct kiln_values copied) {
    kiln_each(variable, copied)
        LLVMSetInitializer(variable, NULL);
    kiln_each(variable, copied)
        LLVMSetLinkage(variable, LLVMExternalLinkage);
    kiln_run_llvm(job, "globaldce"); /* and with it what only those initialisers pointed to */
    struct kiln_values users = {0}, left = {0};
    kiln_each_global(variable, job->module) {
        if (!LLVMIsDeclaration(variable) || !kiln_listed(job, variable))
            continue;
        kiln_push(job->arena, &left, variable);
        kiln_shim_expand_constant_users(variable);
        kiln_shim_remove_dead_constant_users(variable);
        kiln_each_use(use, variable)
            kiln_push(job->arena, &users, LLVMGetUser(use));
    }
    kiln_pass_down(job, users, kiln_pointer_type(job), "kiln_variables");
    kiln_each(variable, left) {
        struct kiln_map addresses = {0};
        users = kiln_users(job, variable);
        kiln_each(user, users) {
            LLVMValueRef fn = kiln_function_of(user);
            if (!kiln_map_get(&addresses, fn))
                kiln_map_put(job->arena, &addresses, fn, build_address(job, fn, variable));
            kiln_replace_operand(user, variable, kiln_map_get(&addresses, fn));
        }
        LLVMDeleteGlobal(variable);
    }
}

/* ---- On the host ---- */

static void use_in_place(struct kiln_job *job, LLVMValueRef copy) {
    LLVMValueRef original = kiln_declare_original(job, kiln_listed(job, copy), copy);
    if (original == copy)
        return;
    if (LLVMIsGlobalConstant(copy) && !LLVMIsDeclaration(copy)) { /* the optimiser may still read it */
        LLVMSetInitializer(original, LLVMGetInitializer(copy));
        LLVMSetGlobalConstant(original, true);
        LLVMSetLinkage(original, LLVMAvailableExternallyLinkage);
    }
    LLVMReplaceAllUsesWith(copy, original);
    LLVMDeleteGlobal(copy);
}

static bool changes_in_place(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_values reached = kiln_reached_from(job, kernel);
    kiln_each(value, reached)
        if (is_listed_variable(job, value) &&
            !(kiln_listed(job, value)->flags & (KILN_VARIABLE_CONSTANT | KILN_VARIABLE_QUIET)))
            return true;
    return false;
}

bool kiln_lower_host_variables(struct kiln_job *job) {
    struct kiln_variable_list *list = job->session->variables;
    if (!list)
        return false;
    bool in_place = job->target->runs_in_process, changed = false;
    struct kiln_map is_copied = {0};
    struct kiln_values copied = in_place ? (struct kiln_values){0} : find_copied(job, &is_copied);
    struct kiln_values kernels = kiln_kernels(job), globals = kiln_globals(job);
    for (size_t i = 0; i < kernels.len; i++) {
        bool has_param = kiln_kernel_flags(kernels.at[i]) & KILN_USES_VARIABLES;
        if (!in_place)
            note_needs(job, kernels.at[i], &is_copied, &list->kernels.at[i]);
        else if (!list->kernels.at[i].pointers.len)
            note_params(job, kernels.at[i], &list->kernels.at[i]);
        if (in_place && has_param && changes_in_place(job, kernels.at[i]))
            list->kernels.at[i].flags |= KILN_USES_ORIGINALS;
        if (has_param)
            kiln_append_param(job, kernels.at[i], kiln_pointer_type(job), "kiln_variables");
        changed |= has_param;
    }
    kiln_each(global, globals)
        if (in_place && is_listed_variable(job, global))
            use_in_place(job, global);
    if (copied.len)
        load_addresses(job, copied);
    return changed;
}
