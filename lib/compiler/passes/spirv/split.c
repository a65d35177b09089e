#include "passes/spirv/split.h"

struct kiln_values kiln_only(struct kiln_job *job, LLVMValueRef value) {
    struct kiln_values list = {0};
    kiln_push(job->arena, &list, value);
    return list;
}

LLVMValueRef kiln_build_like(struct kiln_job *job, LLVMValueRef inst, const LLVMValueRef *operands,
                             LLVMTypeRef type) {
    LLVMBuilderRef b = job->builder;
    LLVMOpcode opcode = kiln_opcode(inst);
    LLVMValueRef built = NULL;
    if (LLVMIsABinaryOperator(inst))
        built = LLVMBuildBinOp(b, opcode, operands[0], operands[1], "");
    else if (LLVMIsACastInst(inst))
        built = LLVMBuildCast(b, opcode, operands[0], type, "");
    else if (opcode == LLVMFNeg)
        built = LLVMBuildFNeg(b, operands[0], "");
    else if (opcode == LLVMICmp)
        built = LLVMBuildICmp(b, LLVMGetICmpPredicate(inst), operands[0], operands[1], "");
    else if (opcode == LLVMFCmp)
        built = LLVMBuildFCmp(b, LLVMGetFCmpPredicate(inst), operands[0], operands[1], "");
    else if (opcode == LLVMSelect)
        built = LLVMBuildSelect(b, operands[0], operands[1], operands[2], "");
    return built;
}

static void record(struct kiln_splitter *splitter, LLVMValueRef value, struct kiln_values parts) {
    struct kiln_values *kept = kiln_new(splitter->job->arena, struct kiln_values, 1);
    *kept = parts;
    kiln_map_put(splitter->job->arena, &splitter->parts, value, kept);
}

struct kiln_values kiln_parts(struct kiln_splitter *splitter, LLVMValueRef value) {
    if (!splitter->rules->splits(LLVMTypeOf(value)))
        return kiln_only(splitter->job, value);
    const struct kiln_values *parts = kiln_map_get(&splitter->parts, value);
    return parts ? *parts : splitter->rules->take_apart(splitter->job, value);
}

/* Zeros, which show the number and the types of the parts. */
static struct kiln_values zero_parts(struct kiln_splitter *splitter, LLVMValueRef value) {
    return kiln_parts(splitter, LLVMConstNull(LLVMTypeOf(value)));
}

static bool needs_rewrite(const struct kiln_split_rules *rules, LLVMValueRef inst) {
    if (rules->splits(LLVMTypeOf(inst)))
        return true;
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        if (rules->splits(LLVMTypeOf(LLVMGetOperand(inst, i))))
            return true;
    return rules->also_rewrites && rules->also_rewrites(inst);
}

static struct kiln_values split_select(struct kiln_splitter *splitter, LLVMValueRef select) {
    struct kiln_job *job = splitter->job;
    struct kiln_values yes = kiln_parts(splitter, LLVMGetOperand(select, 1));
    struct kiln_values no = kiln_parts(splitter, LLVMGetOperand(select, 2));
    struct kiln_values result = {0};
    for (size_t i = 0; i < yes.len; i++)
        kiln_push(job->arena, &result,
                  LLVMBuildSelect(job->builder, LLVMGetOperand(select, 0), yes.at[i], no.at[i], ""));
    return result;
}

static bool split_instruction(struct kiln_splitter *splitter, LLVMValueRef inst, struct kiln_values *result) {
    struct kiln_job *job = splitter->job;
    if (LLVMIsAPHINode(inst)) {
        struct kiln_values zeros = zero_parts(splitter, inst);
        kiln_each(zero, zeros)
            kiln_push(job->arena, result, LLVMBuildPhi(job->builder, LLVMTypeOf(zero), ""));
    } else if (LLVMIsASelectInst(inst) && splitter->rules->splits(LLVMTypeOf(inst)) &&
               !kiln_is_vector(LLVMTypeOf(LLVMGetOperand(inst, 0)))) {
        *result = split_select(splitter, inst);
    } else if (LLVMIsAFreezeInst(inst)) {
        struct kiln_values parts = kiln_parts(splitter, LLVMGetOperand(inst, 0));
        kiln_each(part, parts)
            kiln_push(job->arena, result, LLVMBuildFreeze(job->builder, part, ""));
    } else {
        return splitter->rules->rewrite(splitter, inst, result);
    }
    return true;
}

static void fill_phi(struct kiln_splitter *splitter, LLVMValueRef phi) {
    struct kiln_values phis = kiln_parts(splitter, phi);
    for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, edge);
        kiln_build_before(splitter->job, LLVMGetBasicBlockTerminator(from));
        struct kiln_values parts = kiln_parts(splitter, LLVMGetIncomingValue(phi, edge));
        for (size_t i = 0; i < phis.len; i++)
            LLVMAddIncoming(phis.at[i], &parts.at[i], &from, 1);
    }
}

static void report(struct kiln_job *job, LLVMValueRef inst) {
    char *text = LLVMPrintValueToString(inst);
    kiln_error(job, inst, "this operation has no form in SPIR-V");
    kiln_note(job, inst, "in LLVM's terms it is:%s", text);
    kiln_note_call_chain(job, inst);
    LLVMDisposeMessage(text);
}

/* In block order, each operand is split before its user, except those of phis. */
static void split_function(struct kiln_job *job, const struct kiln_split_rules *rules, LLVMValueRef fn) {
    struct kiln_splitter splitter = {.job = job, .rules = rules};
    struct kiln_values replaced = {0};
    kiln_order_blocks(job, fn);
    struct kiln_values instructions = kiln_instructions(job, fn);
    kiln_each(inst, instructions) {
        if (!needs_rewrite(rules, inst))
            continue;
        struct kiln_values result = {0};
        kiln_build_before(job, inst);
        if (!split_instruction(&splitter, inst, &result)) {
            report(job, inst);
            if (LLVMGetFirstUse(inst))
                result = zero_parts(&splitter, inst);
        }
        if (rules->splits(LLVMTypeOf(inst)))
            record(&splitter, inst, result);
        else if (LLVMGetFirstUse(inst))
            LLVMReplaceAllUsesWith(inst, result.at[0]);
        kiln_push(job->arena, &replaced, inst);
    }
    kiln_each(inst, replaced)
        if (LLVMIsAPHINode(inst))
            fill_phi(&splitter, inst);
    kiln_each(inst, replaced) {
        if (LLVMGetFirstUse(inst))
            LLVMReplaceAllUsesWith(inst, LLVMGetPoison(LLVMTypeOf(inst)));
        LLVMInstructionEraseFromParent(inst);
    }
}

static bool has_work(const struct kiln_split_rules *rules, LLVMValueRef fn) {
    kiln_each_instruction(inst, fn)
        if (needs_rewrite(rules, inst))
            return true;
    return false;
}

bool kiln_split(struct kiln_job *job, const struct kiln_split_rules *rules) {
    bool changed = false;
    kiln_spirv_expand_constants(job);
    kiln_each_function(fn, job->module) {
        if (LLVMIsDeclaration(fn) || !has_work(rules, fn))
            continue;
        split_function(job, rules, fn);
        changed = true;
    }
    return changed;
}
