#include "ir/kernel.h"

#include <stdlib.h>
#include <string.h>

static const char *const space_marks[SPACE_COUNT] = {
    [SPACE_GLOBAL] = "kiln.global", [SPACE_CONSTANT] = "kiln.constant", [SPACE_SHARED] = "kiln.shared"};

bool kiln_is_kernel(LLVMValueRef fn) {
    return LLVMIsAFunction(fn) && kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_KERNEL);
}

void kiln_mark_kernel(LLVMValueRef fn) {
    if (!kiln_is_kernel(fn))
        kiln_set_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_KERNEL, kiln_name(fn));
}

struct kiln_values kiln_kernels(struct kiln_job *job) {
    struct kiln_values kernels = {0};
    kiln_each_function(fn, job->module)
        if (kiln_is_kernel(fn) && !LLVMIsDeclaration(fn))
            kiln_push(job->arena, &kernels, fn);
    return kernels;
}

uint32_t kiln_kernel_flags(LLVMValueRef kernel) {
    const char *text = kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_FLAGS);
    return text ? strtoul(text, NULL, 10) : 0;
}

void kiln_add_kernel_flags(struct kiln_job *job, LLVMValueRef kernel, uint32_t flags) {
    kiln_set_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_FLAGS,
                 kiln_format(job->arena, "%u", kiln_kernel_flags(kernel) | flags));
}

bool kiln_group_size(LLVMValueRef kernel, const char *tag, uint32_t size[3]) {
    char *text = (char *)kiln_tag(kernel, KILN_FUNCTION_INDEX, tag);
    for (int d = 0; d < 3; d++)
        size[d] = text ? strtoul(text + (*text == ','), &text, 10) : 0;
    return text != NULL;
}

enum kiln_space kiln_space_of_mark(const char *mark) {
    for (enum kiln_space space = 0; mark && space < SPACE_COUNT; space++)
        if (space_marks[space] && strcmp(mark, space_marks[space]) == 0)
            return space;
    return SPACE_COUNT;
}

bool kiln_is_device_variable(LLVMValueRef global) {
    return kiln_space_of_mark(LLVMGetSection(global)) != SPACE_COUNT;
}

enum kiln_space kiln_marked_space(LLVMValueRef global) {
    return kiln_is_device_variable(global) ? kiln_space_of_mark(LLVMGetSection(global)) : SPACE_GLOBAL;
}

bool kiln_is_writable_variable(LLVMValueRef global) {
    return kiln_is_device_variable(global) && kiln_marked_space(global) != SPACE_SHARED &&
           !LLVMIsGlobalConstant(global) && !LLVMIsDeclaration(global);
}

bool kiln_is_variable(LLVMValueRef value) {
    return LLVMIsAGlobalVariable(value);
}

bool kiln_is_shared_variable(LLVMValueRef value) {
    return LLVMIsAGlobalVariable(value) && kiln_marked_space(value) == SPACE_SHARED;
}

bool kiln_is_literal(LLVMValueRef value) {
    return LLVMIsAGlobalVariable(value) && LLVMIsGlobalConstant(value) &&
           LLVMGetLinkage(value) == LLVMPrivateLinkage && !LLVMIsAGlobalValue(LLVMGetInitializer(value)) &&
           !LLVMGetNumOperands(LLVMGetInitializer(value));
}

bool kiln_is_initialised_shared(LLVMValueRef global) {
    return kiln_marked_space(global) == SPACE_SHARED && !LLVMIsDeclaration(global) &&
           !LLVMIsUndef(LLVMGetInitializer(global));
}

void kiln_mark_space(LLVMValueRef global, enum kiln_space space) {
    LLVMSetSection(global, space_marks[space]);
}

static enum kiln_param_kind param_kind(LLVMValueRef kernel, unsigned index) {
    if (kiln_tag(kernel, index + 1, KILN_TAG_LOCAL))
        return KILN_PARAM_LOCAL;
    if (kiln_tag(kernel, index + 1, KILN_TAG_NUMBER))
        return KILN_PARAM_INTEGER;
    if (kiln_byval_type(kernel, index))
        return KILN_PARAM_STRUCT;
    switch (LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(kernel, index)))) {
    case LLVMPointerTypeKind:
        return KILN_PARAM_POINTER;
    case LLVMIntegerTypeKind:
        return KILN_PARAM_INTEGER;
    case LLVMVectorTypeKind:
        return KILN_PARAM_VECTOR;
    case LLVMStructTypeKind:
    case LLVMArrayTypeKind:
        return KILN_PARAM_STRUCT;
    default:
        return KILN_PARAM_FLOAT;
    }
}

struct kiln_signature kiln_signature_of(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_signature signature = {.count = LLVMCountParams(kernel)};
    signature.params = kiln_new(job->arena, struct kiln_param_record, signature.count);
    for (unsigned i = 0; i < signature.count; i++) {
        LLVMTypeRef byval = kiln_byval_type(kernel, i);
        LLVMTypeRef type = byval ? byval : LLVMTypeOf(LLVMGetParam(kernel, i));
        struct kiln_param_record *param = &signature.params[i];
        param->kind = param_kind(kernel, i);
        param->size = kiln_size_of(job, type);
        param->align = kiln_align_of(job, type);
        if (byval && kiln_stated_alignment(kernel, i) > param->align)
            param->align = kiln_stated_alignment(kernel, i);
        param->offset = kiln_round_up(signature.size, param->align);
        signature.size = param->offset + param->size;
    }
    return signature;
}

static void reach_operands(struct kiln_job *job, LLVMValueRef user, struct kiln_map *seen,
                           struct kiln_values *found) {
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, i);
        if (!operand || !LLVMIsAConstant(operand) || !kiln_set_add(job->arena, seen, operand))
            continue;
        if (LLVMIsAGlobalValue(operand))
            kiln_push(job->arena, found, operand);
        else
            reach_operands(job, operand, seen, found);
    }
}

struct kiln_values kiln_reached_until(struct kiln_job *job, struct kiln_values roots,
                                      bool (*is_end)(LLVMValueRef function_or_variable)) {
    struct kiln_values found = {0};
    struct kiln_map seen = {0};
    kiln_each(root, roots)
        if (kiln_set_add(job->arena, &seen, root))
            kiln_push(job->arena, &found, root);
    kiln_each(value, found) {
        if (is_end && is_end(value))
            continue;
        if (LLVMIsAFunction(value))
            kiln_each_instruction(inst, value)
                reach_operands(job, inst, &seen, &found);
        else
            reach_operands(job, value, &seen, &found);
    }
    return found;
}

struct kiln_values kiln_reached_from(struct kiln_job *job, LLVMValueRef fn) {
    return kiln_reached_until(job, (struct kiln_values){&fn, 1, 1}, NULL);
}

bool kiln_is_address_taken(LLVMValueRef fn) {
    kiln_each_use(use, fn) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsACallInst(user) || use != LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1))
            return true;
    }
    return false;
}

struct kiln_map kiln_reaching(struct kiln_job *job, bool (*test)(LLVMValueRef function_or_variable)) {
    struct kiln_map found = {0};
    struct kiln_values work = {0};
    kiln_each_function(fn, job->module)
        if (test(fn) && kiln_set_add(job->arena, &found, fn))
            kiln_push(job->arena, &work, fn);
    kiln_each_global(global, job->module)
        if (test(global) && kiln_set_add(job->arena, &found, global))
            kiln_push(job->arena, &work, global);
    kiln_each(value, work) {
        kiln_each_use(use, value) {
            LLVMValueRef user = LLVMGetUser(use);
            LLVMValueRef owner = LLVMIsAInstruction(user) ? kiln_function_of(user) : user;
            if (kiln_set_add(job->arena, &found, owner))
                kiln_push(job->arena, &work, owner);
        }
    }
    return found;
}

uint64_t kiln_shared_bytes(struct kiln_job *job, LLVMValueRef kernel) {
    uint64_t total = 0;
    struct kiln_values reached = kiln_reached_from(job, kernel);
    kiln_each(value, reached)
        if (kiln_is_shared_variable(value)) {
            LLVMTypeRef type = LLVMGlobalGetValueType(value);
            unsigned align = LLVMGetAlignment(value) ? LLVMGetAlignment(value) : kiln_align_of(job, type);
            total += kiln_round_up(kiln_size_of(job, type), align);
        }
    return total;
}

static void add_after_callees(struct kiln_job *job, LLVMValueRef fn, struct kiln_map *seen,
                              struct kiln_values *order) {
    if (!fn || LLVMIsDeclaration(fn) || !kiln_set_add(job->arena, seen, fn))
        return;
    kiln_each_instruction(inst, fn)
        add_after_callees(job, kiln_callee(inst), seen, order);
    kiln_push(job->arena, order, fn);
}

struct kiln_values kiln_callees_first(struct kiln_job *job, struct kiln_values roots) {
    struct kiln_map seen = {0};
    struct kiln_values order = {0};
    kiln_each(root, roots)
        add_after_callees(job, root, &seen, &order);
    return order;
}
