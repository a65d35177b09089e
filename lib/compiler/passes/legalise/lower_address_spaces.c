/* Give every variable and pointer the target's number for the memory that it points into.
 * Needs: portable form.  Leaves: generic pointers only where two spaces meet, no marks on variables, and no
 * lifetime markers. A declared function keeps its type, whatever spaces its calls now pass.
 *   @tile = global [64 x float], section "kiln.shared"  ->  @tile = addrspace(3) global [64 x float]
 *   define void @k(ptr %out)                            ->  define void @k(ptr addrspace(1) %out)
 */

#include "ir/inspect.h"
#include "passes/legalise/legalise.h"
#include "passes/legalise/tags.h"

struct rewrite {
    struct kiln_job *job;
    struct kiln_spaces spaces;
    struct kiln_map variables; /* old to new */
};

static LLVMTypeRef type_of_node(struct rewrite *rewrite, const void *node) {
    return kiln_pointer_type_in(rewrite->job, kiln_space_of_node(&rewrite->spaces, node));
}

/* The type with each pointer in it replaced. */
static LLVMTypeRef map_type(struct rewrite *rewrite, LLVMTypeRef type, LLVMTypeRef pointer) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMPointerTypeKind:
        return pointer;
    case LLVMArrayTypeKind:
        return LLVMArrayType2(map_type(rewrite, LLVMGetElementType(type), pointer),
                              LLVMGetArrayLength2(type));
    case LLVMVectorTypeKind:
        return LLVMVectorType(map_type(rewrite, LLVMGetElementType(type), pointer), LLVMGetVectorSize(type));
    case LLVMStructTypeKind: {
        unsigned count = LLVMCountStructElementTypes(type);
        LLVMTypeRef *members = kiln_new(rewrite->job->arena, LLVMTypeRef, count);
        bool same = true;
        for (unsigned i = 0; i < count; i++) {
            members[i] = map_type(rewrite, LLVMStructGetTypeAtIndex(type, i), pointer);
            same &= members[i] == LLVMStructGetTypeAtIndex(type, i);
        }
        return same
                   ? type
                   : LLVMStructTypeInContext(rewrite->job->context, members, count, LLVMIsPackedStruct(type));
    }
    default:
        return type;
    }
}

static LLVMValueRef map_expression(struct rewrite *rewrite, LLVMValueRef constant,
                                   const LLVMValueRef *operands, LLVMTypeRef type) {
    switch (kiln_opcode(constant)) {
    case LLVMGetElementPtr:
        return LLVMConstGEP2(LLVMGetGEPSourceElementType(constant), operands[0], (LLVMValueRef *)operands + 1,
                             LLVMGetNumOperands(constant) - 1);
    case LLVMPtrToInt:
        return LLVMConstPtrToInt(operands[0], type);
    case LLVMIntToPtr:
        return LLVMConstIntToPtr(operands[0], type);
    case LLVMAdd:
        return LLVMConstAdd(operands[0], operands[1]);
    case LLVMSub:
        return LLVMConstSub(operands[0], operands[1]);
    case LLVMTrunc:
        return LLVMConstTrunc(operands[0], type);
    default:
        kiln_error(rewrite->job, NULL,
                   "a constant of the device code computes with an address in a way that a GPU cannot; "
                   "compute it in the kernel");
        return LLVMGetPoison(type);
    }
}

/* The constant over the new variables, with each pointer in it of the given type. */
static LLVMValueRef map_constant(struct rewrite *rewrite, LLVMValueRef constant, LLVMTypeRef pointer) {
    LLVMTypeRef type = map_type(rewrite, LLVMTypeOf(constant), pointer);
    if (LLVMIsAGlobalVariable(constant))
        return LLVMConstPointerCast(kiln_map_get(&rewrite->variables, constant), pointer);
    if (LLVMIsUndef(constant) || LLVMIsNull(constant))
        return LLVMIsPoison(constant)  ? LLVMGetPoison(type)
               : LLVMIsUndef(constant) ? LLVMGetUndef(type)
                                       : LLVMConstNull(type);
    int count = LLVMGetNumOperands(constant);
    if (!count || LLVMIsAFunction(constant))
        return constant;

    LLVMValueRef *operands = kiln_new(rewrite->job->arena, LLVMValueRef, count);
    bool same = type == LLVMTypeOf(constant);
    for (int i = 0; i < count; i++) {
        operands[i] = map_constant(rewrite, LLVMGetOperand(constant, i), pointer);
        same &= operands[i] == LLVMGetOperand(constant, i);
    }
    if (same) /* also an expression with no address in it, such as a cast between vectors */
        return constant;
    if (LLVMIsAConstantExpr(constant))
        return map_expression(rewrite, constant, operands, type);
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return LLVMConstArray2(LLVMGetElementType(type), operands, count);
    return kiln_is_vector(type) ? LLVMConstVector(operands, count)
                                : LLVMConstNamedStruct(type, operands, count);
}

static void add_variables(struct rewrite *rewrite, struct kiln_values globals) {
    struct kiln_job *job = rewrite->job;
    LLVMTypeRef stored = kiln_pointer_type_in(rewrite->job, SPACE_GLOBAL);
    kiln_each(old, globals) {
        enum kiln_space space = kiln_space_of_node(&rewrite->spaces, old);
        LLVMValueRef global =
            LLVMAddGlobalInAddressSpace(job->module, map_type(rewrite, LLVMGlobalGetValueType(old), stored),
                                        "", job->target->space[space]);
        kiln_take_name(job, global, old);
        LLVMSetLinkage(global, LLVMGetLinkage(old));
        LLVMSetAlignment(global, LLVMGetAlignment(old));
        LLVMSetUnnamedAddress(global, LLVMGetUnnamedAddress(old));
        LLVMSetGlobalConstant(global, LLVMIsGlobalConstant(old));
        LLVMSetExternallyInitialized(global, LLVMIsExternallyInitialized(old));
        kiln_map_put(job->arena, &rewrite->variables, old, global);
    }
    kiln_each(old, globals)
        if (LLVMGetInitializer(old))
            LLVMSetInitializer(kiln_map_get(&rewrite->variables, old),
                               map_constant(rewrite, LLVMGetInitializer(old), stored));
}

/* The new type of an instruction, a parameter, or what a function returns. */
static LLVMTypeRef new_type(struct rewrite *rewrite, LLVMValueRef fn, const void *node, LLVMTypeRef type) {
    bool is_pointer = LLVMGetTypeKind(type) == LLVMPointerTypeKind;
    return map_type(rewrite, type,
                    type_of_node(rewrite, is_pointer ? node : kiln_memory_node(&rewrite->spaces, fn)));
}

static LLVMValueRef cast_operand(struct rewrite *rewrite, LLVMValueRef inst, unsigned index,
                                 LLVMTypeRef wanted) {
    LLVMValueRef operand = LLVMGetOperand(inst, index);
    if (LLVMTypeOf(operand) == wanted)
        return operand;
    if (LLVMIsAPHINode(inst)) {
        /* A block that is listed twice must have the same value both times. */
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(inst, index);
        for (unsigned i = 0; i < index; i++)
            if (LLVMGetIncomingBlock(inst, i) == from)
                return LLVMGetOperand(inst, i);
        inst = LLVMGetBasicBlockTerminator(from);
    }
    /* Only a value that is always undefined changes to a named space. */
    if (wanted != kiln_pointer_type_in(rewrite->job, SPACE_GENERIC))
        return LLVMGetUndef(wanted);
    kiln_build_before(rewrite->job, inst);
    return !rewrite->job->target->has_generic_pointers
               ? kiln_build_tagged(rewrite->job, operand)
               : LLVMBuildPointerCast(rewrite->job->builder, operand, wanted, "");
}

static void rewrite_operands(struct rewrite *rewrite, LLVMValueRef inst) {
    LLVMTypeRef stored = type_of_node(rewrite, kiln_memory_node(&rewrite->spaces, kiln_function_of(inst)));
    for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        bool is_pointer = kiln_is_pointer(operand);
        const void *sink = is_pointer ? kiln_sink_of(&rewrite->spaces, inst, i) : NULL;
        if (LLVMIsAGlobalVariable(operand))
            LLVMSetOperand(inst, i, kiln_map_get(&rewrite->variables, operand));
        else if (LLVMIsAConstant(operand))
            LLVMSetOperand(inst, i,
                           map_constant(rewrite, operand,
                                        sink         ? type_of_node(rewrite, sink)
                                        : is_pointer ? kiln_pointer_type_in(rewrite->job, SPACE_GLOBAL)
                                                     : stored));
        if (sink)
            LLVMSetOperand(inst, i, cast_operand(rewrite, inst, i, type_of_node(rewrite, sink)));
    }
}

/* These intrinsics carry their pointers' types in their names. */
static void rename_intrinsic(struct kiln_job *job, LLVMValueRef call) {
    LLVMTypeRef types[3] = {LLVMTypeOf(LLVMGetOperand(call, 0)), LLVMTypeOf(LLVMGetOperand(call, 1)),
                            LLVMTypeOf(LLVMGetOperand(call, 2))};
    bool is_set = LLVMIsAMemSetInst(call);
    if (is_set)
        types[1] = types[2];
    LLVMValueRef renamed = LLVMGetIntrinsicDeclaration(job->module, LLVMGetIntrinsicID(kiln_callee(call)),
                                                       types, is_set ? 2 : 3);
    LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, renamed);
}

static void retype_function(struct rewrite *rewrite, LLVMValueRef fn) {
    struct kiln_types params = {0};
    for (LLVMValueRef param = LLVMGetFirstParam(fn); param; param = LLVMGetNextParam(param)) {
        /* "returned" needs the types to match. */
        struct kiln_values holders = kiln_users(rewrite->job, fn);
        kiln_push(rewrite->job->arena, &holders, fn);
        kiln_each(holder, holders)
            kiln_remove_attribute(holder, params.len + 1, "returned");
        kiln_push(rewrite->job->arena, &params, LLVMTypeOf(param));
    }
    LLVMTypeRef result = new_type(rewrite, fn, fn, LLVMGetReturnType(LLVMGlobalGetValueType(fn)));
    kiln_retype_function(rewrite->job, fn, LLVMFunctionType(result, params.at, params.len, false));
}

static void prepare(struct kiln_job *job) {
    kiln_each_global(global, job->module) {
        kiln_shim_expand_constant_users(global);
        kiln_shim_remove_dead_constant_users(global);
    }
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions) {
        if (kiln_is_lifetime_marker(inst))
            LLVMInstructionEraseFromParent(inst);
        /* Each side of a pointer difference gets a cast of its own, so that the analysis sees the pair. */
        else if (kiln_opcode(inst) == LLVMSub && LLVMIsAPtrToIntInst(LLVMGetOperand(inst, 0)) &&
                 LLVMIsAPtrToIntInst(LLVMGetOperand(inst, 1)))
            for (unsigned side = 0; side < 2; side++) {
                LLVMValueRef shared = LLVMGetOperand(inst, side), own = LLVMInstructionClone(shared);
                kiln_build_before(job, inst);
                LLVMInsertIntoBuilder(job->builder, own);
                LLVMSetOperand(inst, side, own);
            }
    }
    instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions)
        if (LLVMIsAPtrToIntInst(inst) && !LLVMGetFirstUse(inst))
            LLVMInstructionEraseFromParent(inst);
}

bool kiln_lower_address_spaces(struct kiln_job *job) {
    prepare(job);
    struct rewrite rewrite = {.job = job, .spaces = kiln_infer_spaces(job)};
    struct kiln_values globals = kiln_globals(job), functions = kiln_functions(job),
                       instructions = kiln_all_instructions(job);
    add_variables(&rewrite, globals);

    kiln_each(fn, functions)
        for (LLVMValueRef param = LLVMGetFirstParam(fn); param && !LLVMIsDeclaration(fn);
             param = LLVMGetNextParam(param))
            kiln_shim_set_type(param, new_type(&rewrite, fn, param, LLVMTypeOf(param)));
    kiln_each(inst, instructions)
        kiln_shim_set_type(inst, new_type(&rewrite, kiln_function_of(inst), inst, LLVMTypeOf(inst)));
    kiln_each(inst, instructions)
        rewrite_operands(&rewrite, inst);
    if (!job->target->has_generic_pointers)
        kiln_branch_on_tags(&rewrite.spaces);
    instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions) {
        if (LLVMIsAMemIntrinsic(inst))
            rename_intrinsic(job, inst);
        if (kiln_callee(inst))
            kiln_shim_update_call_type(inst);
    }
    kiln_each(fn, functions) {
        if (!LLVMIsDeclaration(fn))
            retype_function(&rewrite, fn);
    }

    kiln_each(old, globals)
        LLVMSetInitializer(old, NULL);
    kiln_each(old, globals) {
        LLVMReplaceAllUsesWith(old, LLVMGetPoison(LLVMTypeOf(old))); /* only dead constants are left */
        LLVMDeleteGlobal(old);
    }
    functions = kiln_functions(job);
    kiln_each(fn, functions)
        if (LLVMIsDeclaration(fn) && !LLVMGetFirstUse(fn))
            LLVMDeleteFunction(fn);
    return true;
}
