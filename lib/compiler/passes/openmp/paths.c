/* Tell the runtime each pointer on the way to a mapped section. From 22 on, clang's list has only the last of them,
 * and does not say what struct that is in.
 * Needs: the file as clang wrote it.  Leaves: KILN_OMP_HAS_PATH in the type of each item that it changes.
 *   map(a->next->v[0:n]):  store ptr %v, ptr %bases.1
 *     ->  %path = call ptr @kiln_omp_path(i64 2, ptr %a, ptr %next, ptr %a.next, ptr %v);  store ptr %path, ptr %bases.1
 */
#include "ir/address.h"
#include "passes/openmp/kmpc.h"

enum { ONLY_ATTACHES = 0x4000, WORD = sizeof(void *) };
/* The arrays of a construct are consecutive, both as a call's operands and in __tgt_kernel_arguments. */
enum { DATA_BASES = 3, BASES_TO_TYPES = 3 };

/* The store to that word of a local, or NULL. */
static LLVMValueRef find_store(struct kiln_job *job, LLVMValueRef local, int64_t word) {
    kiln_each_use(address, local)
        kiln_each_use(use, LLVMGetUser(address)) {
            LLVMValueRef store = LLVMIsAStoreInst(LLVMGetUser(use));
            int64_t offset = 0;
            if (store && kiln_strip_offsets(job, kiln_address_of(store), &offset) == local &&
                offset == word * WORD)
                return store;
        }
    return NULL;
}

/* The array of bases that goes with this use of the types. NULL for the end of `target data`, which has the same. */
static LLVMValueRef bases_beside(struct kiln_job *job, LLVMValueRef user) {
    if (kiln_starts_with(kiln_callee_name(user), "__tgt_target_data_begin"))
        return kiln_origin_of(LLVMGetOperand(user, DATA_BASES));
    if (!LLVMIsAStoreInst(user))
        return NULL;
    int64_t offset = 0;
    LLVMValueRef arguments = kiln_strip_offsets(job, kiln_address_of(user), &offset);
    LLVMValueRef store = find_store(job, arguments, offset / WORD - BASES_TO_TYPES);
    return store ? kiln_origin_of(LLVMGetOperand(store, 0)) : NULL;
}

/* Clang stores an item's base and its start in turn, which tells the array from one of the user's. */
static bool is_array_of_bases(struct kiln_job *job, LLVMValueRef local) {
    LLVMValueRef store = LLVMIsAAllocaInst(local) ? find_store(job, local, 0) : NULL;
    LLVMValueRef next = store ? LLVMIsAAllocaInst(kiln_origin_of(LLVMGetNextInstruction(store))) : NULL;
    return next && next != local && LLVMGetAllocatedType(next) == LLVMGetAllocatedType(local);
}

/* With `nowait` or `depend`, the construct is the body of a task, which gets a copy of the array. */
static LLVMValueRef bases_of_task(struct kiln_job *job, LLVMValueRef body) {
    LLVMValueRef inst = NULL;
    while (!inst || kiln_callee(inst) == body) {
        body = inst ? kiln_function_of(inst) : body;
        if (!LLVMGetFirstUse(body) || !(inst = LLVMIsAInstruction(LLVMGetUser(LLVMGetFirstUse(body)))))
            return NULL;
    }
    for (; inst; inst = kiln_next_instruction(inst))
        if (LLVMIsAMemCpyInst(inst) && is_array_of_bases(job, kiln_origin_of(LLVMGetOperand(inst, 1))))
            return kiln_origin_of(LLVMGetOperand(inst, 1));
    return NULL;
}

static bool is_pointer_variable(LLVMValueRef value) {
    LLVMTypeRef type = LLVMIsAAllocaInst(value)       ? LLVMGetAllocatedType(value)
                       : LLVMIsAGlobalVariable(value) ? LLVMGlobalGetValueType(value)
                                                      : NULL;
    return type && LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

/* Adds the links up to the pointer at that place. A local pointer is passed to regions, so it is none. */
static void add_links(struct kiln_job *job, struct kiln_values *args, LLVMValueRef place) {
    LLVMValueRef base = kiln_origin_of(place);
    if (LLVMIsALoadInst(base))
        add_links(job, args, kiln_address_of(base));
    if (is_pointer_variable(place) && LLVMIsAAllocaInst(place))
        return;
    kiln_push(job->arena, args, is_pointer_variable(place) ? LLVMConstNull(LLVMTypeOf(base)) : base);
    kiln_push(job->arena, args, place);
}

static bool pass_path(struct kiln_job *job, LLVMValueRef store) {
    if (!store || is_pointer_variable(LLVMGetOperand(store, 0)))
        return false;
    struct kiln_values args = {0};
    kiln_push(job->arena, &args, NULL);
    add_links(job, &args, LLVMGetOperand(store, 0));
    args.at[0] = kiln_int(job, 64, args.len / 2);
    LLVMTypeRef type = LLVMFunctionType(kiln_pointer_type(job), KILN_TYPES(kiln_int_type(job, 64)), true);
    LLVMValueRef callee = LLVMGetNamedFunction(job->module, "kiln_omp_path");
    callee = callee ? callee : LLVMAddFunction(job->module, "kiln_omp_path", type);
    kiln_build_before(job, store);
    LLVMSetOperand(store, 0, LLVMBuildCall2(job->builder, type, callee, args.at, args.len, "path"));
    return true;
}

static void pass_paths_of(struct kiln_job *job, LLVMValueRef types, LLVMValueRef bases) {
    struct kiln_values changed = {0};
    for (LLVMValueRef item; (item = LLVMGetAggregateElement(LLVMGetInitializer(types), changed.len));) {
        uint64_t type = LLVMConstIntGetZExtValue(item);
        if (type & ONLY_ATTACHES && !(type & KILN_OMP_HAS_PATH) &&
            pass_path(job, find_store(job, bases, (int64_t)changed.len)))
            type |= KILN_OMP_HAS_PATH;
        kiln_push(job->arena, &changed, kiln_int(job, 64, type));
    }
    LLVMSetInitializer(types, LLVMConstArray2(kiln_int_type(job, 64), changed.at, changed.len));
}

void kiln_pass_paths(struct kiln_job *job) {
    kiln_each_global(types, job->module) {
        if (!kiln_starts_with(kiln_name(types), ".offload_maptypes"))
            continue;
        kiln_each_use(use, types) {
            LLVMValueRef user = LLVMIsAInstruction(LLVMGetUser(use));
            LLVMValueRef bases = user ? bases_beside(job, user) : NULL;
            if (bases && LLVMIsALoadInst(bases))
                bases = bases_of_task(job, kiln_function_of(user));
            if (bases && LLVMIsAAllocaInst(bases))
                pass_paths_of(job, types, bases);
        }
    }
}
