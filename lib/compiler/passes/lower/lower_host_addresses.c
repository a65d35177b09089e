/* Keep the host's addresses of variables in memory and in integers, so that no copy need know which member of a
 * union is in use. Only a value of pointer type holds the device's address. Its *image* is what the host would hold.
 * Needs: helpers inlined, and kiln-mark-unions.  Leaves: uses of the address map, as of any listed variable.
 *   %p = load ptr, @u;  load i32, %p  ->  %p = load ptr, @u;  load i32, (%p + kiln_shift(TO_DEVICE, %p))
 *   store ptr @cell, @u               ->  store ptr (@cell + kiln_shift(TO_HOST, @cell)), @u
 *
 * Clang and LLVM also give the pointer type to a union that holds something else. So an image that is only passed on
 * stays as it was read, and is never translated there and back.
 */
#include "analysis/variable_list.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "passes/lower/lower.h"

#define SHIFT "kiln_shift"

struct lowering {
    struct kiln_job *job;
    LLVMValueRef map;
    struct kiln_map images; /* of each pointer that was made from one, and of merges of those */
};

/* ---- Where images are ---- */

static bool is_helper(LLVMValueRef fn) {
    return fn && !LLVMIsDeclaration(fn) && !kiln_is_kernel(fn);
}

/* Clang says noundef of a pointer, but not of a union that travels as one. */
static bool takes_image(LLVMValueRef fn, unsigned param) {
    if (kiln_is_kernel(fn))
        return kiln_tag(fn, param + 1, KILN_TAG_NUMBER);
    return is_helper(fn) && param < LLVMCountParams(fn) && !kiln_attribute(fn, param + 1, "noundef") &&
           !kiln_attribute(fn, param + 1, "sret");
}

static bool gives_image(LLVMValueRef inst) {
    switch (kiln_opcode(inst)) {
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMIntToPtr:
    case LLVMExtractValue:
    case LLVMExtractElement:
        return true;
    default:
        return is_helper(kiln_callee(inst));
    }
}

static bool wants_image(LLVMValueRef inst, unsigned operand) {
    switch (kiln_opcode(inst)) {
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return (int)operand != kiln_address_operand(inst);
    case LLVMInsertValue:
    case LLVMInsertElement:
    case LLVMRet:
        return true;
    default:
        return kiln_callee(inst) && takes_image(kiln_callee(inst), operand);
    }
}

static bool is_merge(LLVMValueRef value) {
    return LLVMIsAPHINode(value) || LLVMIsASelectInst(value) || LLVMIsAFreezeInst(value);
}

static bool is_stepped(LLVMValueRef merge) {
    for (int i = 0; i < LLVMGetNumOperands(merge); i++)
        if (LLVMIsAGetElementPtrInst(LLVMGetOperand(merge, i)) &&
            kiln_origin_of(LLVMGetOperand(merge, i)) == merge)
            return true;
    return false;
}

/* Whether the pointer may be some other member of a union. */
static bool may_be_number(struct lowering *lowering, LLVMValueRef pointer, struct kiln_map *seen) {
    if (kiln_map_get(&lowering->images, pointer) || kiln_opcode(pointer) == LLVMIntToPtr)
        return true;
    if (!is_merge(pointer) || is_stepped(pointer) || !kiln_set_add(lowering->job->arena, seen, pointer))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(pointer); i++)
        if (may_be_number(lowering, LLVMGetOperand(pointer, i), seen))
            return true;
    return false;
}

/* Whether it may point to a variable that the runtime places. */
static bool may_be_placed(struct kiln_job *job, LLVMValueRef pointer) {
    LLVMValueRef origin = kiln_origin_of(pointer);
    if (!LLVMIsAGlobalVariable(origin))
        return !LLVMIsAAllocaInst(origin) && !LLVMIsAConstant(origin);
    return kiln_listed(job, origin) && !(kiln_listed(job, origin)->flags & KILN_VARIABLE_FUNCTION);
}

/* ---- Translating ---- */

/* An offset from the pointer keeps its address space in sight. */
static LLVMValueRef build_shifted(struct lowering *lowering, LLVMValueRef pointer,
                                  enum kiln_shift_direction direction) {
    struct kiln_job *job = lowering->job;
    LLVMValueRef bits = kiln_build_address_bits(job, pointer);
    LLVMValueRef shift = kiln_build_call(job, SHIFT, LLVMTypeOf(bits),
                                         KILN_VALUES(lowering->map, kiln_int(job, 32, direction), bits));
    kiln_make_pure(shift);
    return kiln_build_byte_gep(job, pointer, shift);
}

/* The builder is where the image becomes known. */
static void use_on_device(struct lowering *lowering, LLVMValueRef image) {
    struct kiln_values users = kiln_users(lowering->job, image);
    LLVMValueRef pointer = build_shifted(lowering, image, KILN_SHIFT_TO_DEVICE);
    kiln_each(user, users)
        kiln_replace_operand(user, image, pointer);
    kiln_map_put(lowering->job->arena, &lowering->images, pointer, image);
}

static LLVMValueRef image_of(struct lowering *lowering, LLVMValueRef pointer, LLVMValueRef user);

/* A block that a phi lists twice must have one value. */
static LLVMValueRef image_of_operand(struct lowering *lowering, LLVMValueRef merge, unsigned index) {
    LLVMValueRef operand = LLVMGetOperand(merge, index);
    if (!LLVMIsAPHINode(merge))
        return image_of(lowering, operand, merge);
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(merge, index);
    for (unsigned i = 0; i < index; i++)
        if (LLVMGetIncomingBlock(merge, i) == from)
            return LLVMGetOperand(merge, i);
    return image_of(lowering, operand, LLVMGetBasicBlockTerminator(from));
}

static LLVMValueRef merge_images(struct lowering *lowering, LLVMValueRef merge) {
    LLVMValueRef twin = LLVMInstructionClone(merge);
    kiln_build_before(lowering->job, merge);
    LLVMInsertIntoBuilder(lowering->job->builder, twin);
    kiln_map_put(lowering->job->arena, &lowering->images, merge, twin);
    for (int i = 0; i < LLVMGetNumOperands(twin); i++)
        if (kiln_is_pointer(LLVMGetOperand(twin, i)))
            LLVMSetOperand(twin, i, image_of_operand(lowering, twin, i));
    return twin;
}

static LLVMValueRef image_of(struct lowering *lowering, LLVMValueRef pointer, LLVMValueRef user) {
    if (kiln_map_get(&lowering->images, pointer))
        return kiln_map_get(&lowering->images, pointer);
    if (!may_be_placed(lowering->job, pointer))
        return pointer;
    if (is_merge(pointer) && may_be_number(lowering, pointer, &(struct kiln_map){0}))
        return merge_images(lowering, pointer);
    kiln_build_before(lowering->job, user);
    return build_shifted(lowering, pointer, KILN_SHIFT_TO_HOST);
}

/* ---- Comparisons and differences ---- */

/* Translating keeps two values equal or unequal, unless it passes one over for being a constant. */
static bool depends_on_form(LLVMValueRef inst) {
    if (!LLVMIsAICmpInst(inst))
        return kiln_is_pointer_difference(inst);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(inst);
    return (predicate != LLVMIntEQ && predicate != LLVMIntNE) || LLVMIsAConstantExpr(LLVMGetOperand(inst, 1));
}

/* A number may pass for an address, so numbers are compared by their images. Pointers are not, as `array - 1` has no
 * image but the device's address. */
static void compare_images(struct lowering *lowering, LLVMValueRef inst) {
    struct kiln_job *job = lowering->job;
    LLVMValueRef pointers[2];
    for (unsigned i = 0; i < 2; i++) {
        pointers[i] =
            LLVMIsAICmpInst(inst) ? LLVMGetOperand(inst, i) : LLVMGetOperand(LLVMGetOperand(inst, i), 0);
        if (!kiln_is_pointer(pointers[i]) || !may_be_number(lowering, pointers[i], &(struct kiln_map){0}))
            return;
    }
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef image = image_of(lowering, pointers[i], inst);
        kiln_build_before(job, inst);
        LLVMSetOperand(inst, i,
                       LLVMBuildPointerCast(job->builder, image, LLVMTypeOf(LLVMGetOperand(inst, i)), ""));
    }
}

/* Assembly would follow the integer as it is. */
static void cast_image(struct lowering *lowering, LLVMValueRef cast) {
    struct kiln_values users = kiln_users(lowering->job, cast);
    LLVMValueRef number = NULL;
    kiln_each(user, users) {
        if (kiln_is_pointer_difference(user) || kiln_inline_asm_of(user))
            continue;
        if (!number) {
            LLVMValueRef image = image_of(lowering, LLVMGetOperand(cast, 0), cast);
            kiln_build_before(lowering->job, cast);
            number = LLVMBuildPtrToInt(lowering->job->builder, image, LLVMTypeOf(cast), "");
        }
        kiln_replace_operand(user, cast, number);
    }
}

/* ---- The pass ---- */

static void lower_function(struct lowering *lowering, LLVMValueRef fn) {
    struct kiln_job *job = lowering->job;
    struct kiln_values insts = kiln_instructions(job, fn);
    for (unsigned i = 0; i < LLVMCountParams(fn); i++) {
        kiln_remove_attribute(fn, i + 1, "returned");
        kiln_build_at_start(job, fn);
        if (kiln_is_pointer(LLVMGetParam(fn, i)) && takes_image(fn, i))
            use_on_device(lowering, LLVMGetParam(fn, i));
    }
    kiln_each(inst, insts)
        if (kiln_is_pointer(inst) && gives_image(inst)) {
            kiln_build_after(job, inst);
            use_on_device(lowering, inst);
        }
    kiln_each(inst, insts)
        if (depends_on_form(inst) && !kiln_metadata(job, inst, KILN_TAG_POINTERS))
            compare_images(lowering, inst);
    kiln_each(inst, insts) {
        if (LLVMIsAPtrToIntInst(inst) && kiln_is_pointer(LLVMGetOperand(inst, 0)))
            cast_image(lowering, inst);
        for (int i = 0; i < LLVMGetNumOperands(inst); i++)
            if (kiln_is_pointer(LLVMGetOperand(inst, i)) && wants_image(inst, i))
                LLVMSetOperand(inst, i, image_of(lowering, LLVMGetOperand(inst, i), inst));
    }
}

bool kiln_lower_host_addresses(struct kiln_job *job) {
    const struct kiln_variable_list *list = job->session->variables;
    if (!list || !list->address_map || job->target->runs_in_process)
        return false;
    kiln_each_global(global, job->module)
        if (may_be_placed(job, global))
            kiln_shim_expand_constant_users(global);
    struct lowering lowering = {job, .map = kiln_declare_listed(job, list->address_map, "address_map")};
    kiln_each_function(fn, job->module)
        if (is_helper(fn) || kiln_kernel_flags(fn) & KILN_USES_VARIABLES)
            lower_function(&lowering, fn);
    kiln_run_llvm(job, "function(adce),globaldce");
    if (LLVMGetNamedFunction(job->module, SHIFT)) {
        kiln_link_common_library(job);
        kiln_protect_barriers(job); /* the library calls all its functions convergent */
    }
    return true;
}
