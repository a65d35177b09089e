/* Reductions. Clang lists a thread's private copies, and lets the runtime choose what the thread does with them.
 *   switch (reduce(list, combine)) { case PLAINLY: sum += own; break; case ATOMICALLY: atomic sum += own; }
 *
 * A whole group first combines its copies in a tree, and only its first item goes on.
 */
#include "analysis/builtins.h"
#include "ir/address.h"
#include "passes/openmp/kmpc.h"

enum { REDUCE_COUNT = 2, REDUCE_SIZE, REDUCE_LIST, REDUCE_COMBINE };
enum { NOTHING, PLAINLY, ATOMICALLY }; /* also the numbers of the switch's successors */
enum { MOST_TREE_BYTES = 64, TREE_MEMORY = 8 * 1024 };

static LLVMValueRef switch_of(LLVMValueRef reduce) {
    return LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(reduce));
}

static struct kiln_values code_of_case(struct kiln_job *job, LLVMValueRef reduce, unsigned number) {
    LLVMValueRef choice = switch_of(reduce);
    struct kiln_blocks blocks =
        kiln_blocks_from(job, LLVMGetSuccessor(choice, number), LLVMGetSuccessor(choice, NOTHING));
    struct kiln_values code = {0};
    kiln_each(block, blocks)
        kiln_each_in_block(inst, block)
            kiln_push(job->arena, &code, inst);
    return code;
}

static bool needs_lock(struct kiln_job *job, LLVMValueRef inst) {
    return kiln_starts_with(kiln_callee_name(inst), "__kmpc_critical") ||
           kiln_starts_with(kiln_callee_name(inst), "__atomic_") ||
           (kiln_is_atomic_access(inst) && kiln_size_of(job, kiln_access_type(inst)) > sizeof(uint64_t));
}

/* The atomic case becomes the plain one under the lock. */
static void use_lock(struct kiln_job *job, LLVMValueRef reduce) {
    LLVMValueRef choice = switch_of(reduce);
    struct kiln_values code = code_of_case(job, reduce, PLAINLY);
    kiln_build_before(job, code.at[0]);
    LLVMValueRef is_needed =
        LLVMBuildICmp(job->builder, LLVMIntEQ, reduce, kiln_int(job, 32, ATOMICALLY), "");
    kiln_build_action(job, LOCK_ENTER, KILN_VALUES(is_needed));
    kiln_each(inst, code)
        if (kiln_starts_with(kiln_callee_name(inst), "__kmpc_end_reduce")) {
            kiln_build_before(job, inst);
            kiln_build_action(job, LOCK_EXIT, KILN_VALUES(is_needed));
        }
    LLVMSetSuccessor(choice, ATOMICALLY, LLVMGetSuccessor(choice, PLAINLY));
}

void kiln_prepare_reductions(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values reduces = kiln_calls_in(job, fn, KMPC_REDUCE);
    kiln_each(reduce, reduces) {
        struct kiln_values code = code_of_case(job, reduce, ATOMICALLY);
        bool is_locked = false;
        kiln_each(inst, code)
            is_locked |= needs_lock(job, inst);
        if (is_locked)
            use_lock(job, reduce);
    }
}

/* A combiner of the user's gets the addresses of both values. */
static bool stays_in_locals(struct kiln_job *job, LLVMValueRef inst) {
    if (kiln_written_address(inst))
        return kiln_is_in_locals(job, kiln_written_address(inst));
    bool is_combiner = kiln_starts_with(kiln_callee_name(inst), ".omp_combiner.");
    return !is_combiner || kiln_is_in_locals(job, LLVMGetOperand(inst, 0));
}

bool kiln_reduces_to_locals(struct kiln_job *job, LLVMValueRef reduce) {
    struct kiln_values code = code_of_case(job, reduce, PLAINLY);
    kiln_each(inst, code)
        if (!stays_in_locals(job, inst))
            return false;
    return true;
}

void kiln_reduce_alone(struct kiln_job *job, LLVMValueRef reduce, bool may_race) {
    kiln_replace_and_erase(reduce, kiln_int(job, 32, may_race ? ATOMICALLY : PLAINLY));
}

struct kiln_values kiln_reduced_copies(struct kiln_job *job, LLVMValueRef reduce) {
    LLVMValueRef list = LLVMGetOperand(reduce, REDUCE_LIST);
    size_t count = kiln_alloca_size(job, list) / sizeof(void *);
    struct kiln_values copies = {kiln_new(job->arena, LLVMValueRef, count), count, count};
    kiln_each_instruction(inst, kiln_function_of(reduce)) {
        int64_t offset = 0;
        if (LLVMIsAStoreInst(inst) && kiln_strip_offsets(job, LLVMGetOperand(inst, 1), &offset) == list)
            copies.at[offset / sizeof(void *)] = LLVMGetOperand(inst, 0);
    }
    return copies;
}

/* ---- The tree ---- */

/* None if a copy has no fixed size, or they are too large for shared memory. */
static struct kiln_values find_copies(struct kiln_job *job, LLVMValueRef reduce, uint64_t *bytes) {
    struct kiln_values copies = kiln_reduced_copies(job, reduce);
    *bytes = 0;
    kiln_each(copy, copies) {
        if (!LLVMIsAAllocaInst(copy) || kiln_is_dynamic_alloca(copy))
            return (struct kiln_values){0};
        *bytes += kiln_alloca_size(job, copy);
    }
    return *bytes <= MOST_TREE_BYTES ? copies : (struct kiln_values){0};
}

struct tree {
    struct kiln_job *job;
    LLVMValueRef reduce, other_list;
    struct kiln_values copies, others, slots; /* for each variable: this item's, another's, and the group's */
};

static struct tree add_variables(struct kiln_job *job, LLVMValueRef reduce, struct kiln_values copies,
                                 uint32_t items) {
    LLVMValueRef fn = kiln_function_of(reduce);
    struct tree tree = {job, reduce,
                        kiln_add_local(job, fn, LLVMGetAllocatedType(LLVMGetOperand(reduce, REDUCE_LIST))),
                        .copies = copies};
    kiln_each(copy, copies) {
        LLVMTypeRef type = LLVMGetAllocatedType(copy);
        LLVMValueRef other = kiln_add_local(job, fn, type);
        LLVMSetAlignment(other, LLVMGetAlignment(copy));
        kiln_push(job->arena, &tree.others, other);
        kiln_push(job->arena, &tree.slots,
                  kiln_add_shared(job, LLVMArrayType2(type, items), LLVMGetAlignment(copy), kiln_name(copy)));
    }
    return tree;
}

/* Copies the variables to the slots of an item, or from them. */
static void build_moves(const struct tree *tree, struct kiln_values variables, LLVMValueRef item,
                        bool to_slots) {
    struct kiln_job *job = tree->job;
    kiln_each_at(i, variable, variables) {
        LLVMTypeRef type = LLVMGetAllocatedType(variable);
        LLVMValueRef slot = LLVMBuildInBoundsGEP2(job->builder, type, tree->slots.at[i], &item, 1, "");
        unsigned align = kiln_align_of(job, type);
        LLVMBuildMemCpy(job->builder, to_slots ? slot : variable, align, to_slots ? variable : slot, align,
                        kiln_int(job, 64, kiln_size_of(job, type)));
    }
}

/* Has the code from after `condition` up to the call run only if that holds. */
static void guard_since(struct kiln_job *job, LLVMValueRef condition, LLVMValueRef call) {
    kiln_guard(job, LLVMGetNextInstruction(condition), LLVMGetPreviousInstruction(call), condition);
    kiln_build_before(job, call);
}

/* In each turn the items that remain hand their values to those `half` below them. No slot is written twice. */
static void build_turn(const struct tree *tree, LLVMValueRef half, LLVMValueRef end) {
    struct kiln_job *job = tree->job;
    LLVMBuilderRef builder = job->builder;
    kiln_build_before(job, end);
    LLVMValueRef item = kiln_build_id(job, "kiln_local_id", 0, 32),
                 items = kiln_build_id(job, "kiln_local_size", 0, 32);
    LLVMValueRef gives =
        LLVMBuildICmp(builder, LLVMIntULT, LLVMBuildSub(builder, item, half, ""), half, "gives");
    build_moves(tree, tree->copies, item, true);
    guard_since(job, gives, end);
    kiln_build_action(job, "kiln_barrier", NULL, 0);

    LLVMValueRef partners = kiln_build_intrinsic(job, "llvm.umin", KILN_TYPES(LLVMTypeOf(half)),
                                                 KILN_VALUES(half, LLVMBuildSub(builder, items, half, "")));
    LLVMValueRef takes = LLVMBuildICmp(builder, LLVMIntULT, item, partners, "takes");
    build_moves(tree, tree->others, LLVMBuildNUWAdd(builder, item, half, ""), false);
    kiln_each_at(i, other, tree->others)
        LLVMBuildStore(builder, other, kiln_build_offset(job, tree->other_list, i * sizeof(void *)));
    kiln_build_action(job, kiln_name(LLVMGetOperand(tree->reduce, REDUCE_COMBINE)),
                      KILN_VALUES(LLVMGetOperand(tree->reduce, REDUCE_LIST), tree->other_list));
    guard_since(job, takes, end);
}

/* for (half = the largest power of two below the group's size; half; half /= 2) */
static void build_tree(const struct tree *tree) {
    struct kiln_job *job = tree->job;
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef one = kiln_int(job, 32, 1);
    kiln_build_before(job, tree->reduce);
    LLVMValueRef highest = LLVMBuildSub(builder, kiln_build_id(job, "kiln_local_size", 0, 32), one, "");
    LLVMValueRef zeros = kiln_build_intrinsic(job, "llvm.ctlz", KILN_TYPES(LLVMTypeOf(one)),
                                              KILN_VALUES(highest, kiln_int(job, 1, false)));
    LLVMValueRef turns = LLVMBuildSub(builder, kiln_int(job, 32, 32), zeros, "turns");
    LLVMValueRef turn = kiln_build_loop(job, tree->reduce, turns);
    LLVMValueRef left = LLVMBuildSub(builder, LLVMBuildSub(builder, turns, one, ""), turn, "");
    LLVMValueRef half = LLVMBuildShl(builder, one, left, "half");
    build_turn(tree, half, LLVMGetNextInstruction(half));
    kiln_build_before(job, tree->reduce);
}

void kiln_reduce_together(struct kiln_job *job, LLVMValueRef reduce, uint32_t *most_items) {
    uint64_t bytes;
    struct kiln_values copies = find_copies(job, reduce, &bytes);
    if (!copies.len) {
        kiln_reduce_alone(job, reduce, true);
        return;
    }
    while (*most_items * bytes > TREE_MEMORY)
        *most_items /= 2;
    struct tree tree = add_variables(job, reduce, copies, *most_items);
    build_tree(&tree);
    kiln_build_action(job, "kiln_barrier", NULL, 0); /* the slots may be used again */
    LLVMValueRef is_first = LLVMBuildIsNull(job->builder, kiln_build_id(job, "kiln_local_id", 0, 32), "");
    kiln_replace_and_erase(reduce, LLVMBuildSelect(job->builder, is_first, kiln_int(job, 32, ATOMICALLY),
                                                   kiln_int(job, 32, NOTHING), ""));
}
