/* Generic pointers for a target that has none. One has the type of a global pointer, and is one unless its top
 * byte is the tag of another space. So offsets, comparisons and pointers in memory need no change.
 *   load i32, ptr %p   ->   tag(%p) == shared ? load i32, ptr addrspace(3) untag(%p)
 *                                             : load i32, ptr addrspace(1) %p
 */
#include "passes/legalise/tags.h"
#include "ir/inspect.h"
#include "ir/shim.h"

/* The top byte of a real address is 0 or 0xff, or has four bits of the hardware's own tag. */
enum { TAG_BITS = 8, ADDRESS_BITS = 64 - TAG_BITS, FIRST_TAG = 0x20 };

/* Global memory has no tag, so it comes last. */
static const enum kiln_space taggable[] = {SPACE_PRIVATE, SPACE_SHARED, SPACE_GLOBAL};

struct choice {
    enum kiln_space spaces[KILN_COUNT(taggable)];
    unsigned count; /* 0 if the operand stays as it is */
};

struct access {
    LLVMValueRef inst;
    struct choice operands[2];
};

LLVMValueRef kiln_build_tagged(struct kiln_job *job, LLVMValueRef pointer) {
    LLVMBuilderRef b = job->builder;
    uint64_t tag =
        FIRST_TAG +
        (LLVMTypeOf(pointer) == kiln_pointer_type_in(job, SPACE_SHARED) ? SPACE_SHARED : SPACE_PRIVATE);
    LLVMValueRef address =
        LLVMBuildAnd(b, kiln_build_address_bits(job, pointer), kiln_int(job, 64, UINT64_MAX >> TAG_BITS), "");
    address = LLVMBuildOr(b, address, kiln_int(job, 64, tag << ADDRESS_BITS), "");
    return LLVMBuildIntToPtr(b, address, kiln_pointer_type_in(job, SPACE_GLOBAL), "tagged");
}

static LLVMValueRef build_untagged(struct kiln_job *job, LLVMValueRef pointer, enum kiln_space space) {
    if (space == SPACE_GLOBAL)
        return pointer;
    LLVMValueRef bits = kiln_int(job, 64, TAG_BITS);
    LLVMValueRef address = LLVMBuildShl(job->builder, kiln_build_address_bits(job, pointer), bits, "");
    return LLVMBuildIntToPtr(job->builder, LLVMBuildAShr(job->builder, address, bits, ""),
                             kiln_pointer_type_in(job, space), "");
}

static LLVMValueRef build_has_tag(struct kiln_job *job, LLVMValueRef pointer, enum kiln_space space) {
    LLVMValueRef tag = LLVMBuildLShr(job->builder, kiln_build_address_bits(job, pointer),
                                     kiln_int(job, 64, ADDRESS_BITS), "");
    return LLVMBuildICmp(job->builder, LLVMIntEQ, tag, kiln_int(job, 64, FIRST_TAG + space), "");
}

static bool is_address(LLVMValueRef inst, unsigned operand) {
    if (LLVMIsAMemIntrinsic(inst))
        return kiln_is_pointer(LLVMGetOperand(inst, operand));
    return (int)operand == kiln_address_operand(inst);
}

static struct choice choice_for(const struct kiln_spaces *spaces, LLVMValueRef inst, unsigned operand) {
    struct choice choice = {0};
    if (!is_address(inst, operand) ||
        kiln_space_of_node(spaces, LLVMGetOperand(inst, operand)) != SPACE_GENERIC)
        return choice;
    LLVMValueRef pointer = LLVMGetOperand(inst, operand);
    for (size_t i = 0; i < KILN_COUNT(taggable); i++)
        if (kiln_may_point_into(spaces, pointer, taggable[i]) ||
            kiln_may_point_into(spaces, pointer, SPACE_GENERIC))
            choice.spaces[choice.count++] = taggable[i];
    return choice;
}

static void specialise(struct kiln_job *job, struct access access, unsigned operand);

/* A copy of the access where the builder is, with one operand in one space. */
static void build_case(struct kiln_job *job, struct access access, unsigned operand, enum kiln_space space,
                       LLVMValueRef result, LLVMBasicBlockRef after) {
    LLVMValueRef pointer = build_untagged(job, LLVMGetOperand(access.inst, operand), space);
    access.inst = LLVMInstructionClone(access.inst);
    LLVMSetOperand(access.inst, operand, pointer);
    LLVMInsertIntoBuilder(job->builder, access.inst);
    LLVMBuildBr(job->builder, after);
    if (result)
        LLVMAddIncoming(result, &access.inst, (LLVMBasicBlockRef[]){LLVMGetInstructionParent(access.inst)},
                        1);
    specialise(job, access, operand + 1);
}

static void build_cases(struct kiln_job *job, struct access access, unsigned operand) {
    LLVMValueRef inst = access.inst, pointer = LLVMGetOperand(inst, operand), result = NULL;
    LLVMBasicBlockRef test = LLVMGetInstructionParent(inst), after = kiln_shim_split_block(inst, "accessed");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(test));
    kiln_build_before(job, inst);
    if (LLVMGetFirstUse(inst))
        result = LLVMBuildPhi(job->builder, LLVMTypeOf(inst), "");

    const struct choice *choice = &access.operands[operand];
    for (unsigned i = 0; i < choice->count; i++) {
        kiln_build_at_end(job, test);
        if (i + 1 < choice->count) {
            LLVMBasicBlockRef found = LLVMInsertBasicBlockInContext(job->context, after, "tagged");
            test = LLVMInsertBasicBlockInContext(job->context, after, "other");
            LLVMBuildCondBr(job->builder, build_has_tag(job, pointer, choice->spaces[i]), found, test);
            kiln_build_at_end(job, found);
        }
        build_case(job, access, operand, choice->spaces[i], result, after);
    }
    kiln_replace_and_erase(inst, result);
}

/* Settles this operand and those after it. */
static void specialise(struct kiln_job *job, struct access access, unsigned operand) {
    for (; operand < KILN_COUNT(access.operands); operand++) {
        const struct choice *choice = &access.operands[operand];
        if (choice->count > 1) {
            build_cases(job, access, operand);
            return;
        }
        if (choice->count == 1) { /* it is generic only because it may be null */
            kiln_build_before(job, access.inst);
            LLVMSetOperand(access.inst, operand,
                           build_untagged(job, LLVMGetOperand(access.inst, operand), choice->spaces[0]));
        }
    }
}

void kiln_branch_on_tags(const struct kiln_spaces *spaces) {
    struct kiln_job *job = spaces->job;
    struct KILN_LIST(struct access) accesses = {0};
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        /* A driver must not take a tagged pointer to be within some global object. */
        if (LLVMIsAGetElementPtrInst(inst) && kiln_space_of_node(spaces, inst) == SPACE_GENERIC)
            LLVMGEPSetNoWrapFlags(inst, 0);
        struct access access = {inst, {choice_for(spaces, inst, 0), choice_for(spaces, inst, 1)}};
        if (access.operands[0].count || access.operands[1].count)
            kiln_push(job->arena, &accesses, access);
    }
    kiln_each(access, accesses)
        specialise(job, access, 0);
}
