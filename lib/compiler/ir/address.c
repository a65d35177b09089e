#include "ir/address.h"

#include "ir/inspect.h"
#include "ir/shim.h"

bool kiln_next_gep_index(struct kiln_job *job, LLVMValueRef gep, struct gep_index *index) {
    LLVMTypeRef outer = index->type;
    int operand = index->operand + 1;
    if (operand == LLVMGetNumOperands(gep))
        return false;
    LLVMValueRef value = LLVMGetOperand(gep, operand);
    *index = (struct gep_index){.operand = operand, .value = value};
    if (outer && LLVMGetTypeKind(outer) == LLVMStructTypeKind) {
        /* A GEP of vectors may name the member once for each lane. */
        bool is_repeated = kiln_is_vector(LLVMTypeOf(value));
        unsigned member = LLVMConstIntGetZExtValue(is_repeated ? LLVMGetAggregateElement(value, 0) : value);
        index->is_member = true;
        index->type = kiln_member_type(outer, member);
        index->bytes = kiln_member_offset(job, outer, member);
    } else {
        index->type = outer ? LLVMGetElementType(outer) : LLVMGetGEPSourceElementType(gep);
        index->bytes = kiln_size_of(job, index->type);
        index->length = outer ? kiln_member_count(outer) : 0;
    }
    return true;
}

struct gep_terms kiln_gep_terms(struct kiln_job *job, LLVMValueRef gep) {
    struct gep_terms terms = {0};
    kiln_each_gep_index(index, job, gep) {
        int64_t times = 1;
        if (index.is_member || kiln_read_constant(index.value, &times))
            terms.constant += times * index.bytes;
        else
            kiln_push(job->arena, &terms.variable, {index.value, index.bytes});
    }
    return terms;
}

LLVMValueRef kiln_origin_of(LLVMValueRef pointer) {
    while (kiln_opcode(pointer) == LLVMGetElementPtr)
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

LLVMValueRef kiln_object_of(LLVMValueRef pointer) {
    return kiln_shim_underlying_object(pointer);
}

LLVMValueRef kiln_strip_offsets(struct kiln_job *job, LLVMValueRef pointer, int64_t *offset) {
    return kiln_shim_strip_offsets(job->module, pointer, offset ? offset : &(int64_t){0});
}

LLVMValueRef kiln_address_base(struct kiln_job *job, LLVMValueRef constant, int64_t *offset) {
    for (;;) {
        if (kiln_is_pointer(constant))
            constant = kiln_strip_offsets(job, constant, offset);
        LLVMOpcode opcode = kiln_opcode(constant);
        int64_t addend = 0;
        bool adds = opcode == LLVMAdd && kiln_read_constant(LLVMGetOperand(constant, 1), &addend);
        if (!adds && opcode != LLVMPtrToInt && opcode != LLVMIntToPtr && opcode != LLVMAddrSpaceCast)
            return constant;
        if (offset)
            *offset += addend;
        constant = LLVMGetOperand(constant, 0);
    }
}

bool kiln_is_in_space(struct kiln_job *job, LLVMValueRef pointer, enum kiln_space space) {
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) == job->target->space[space];
}

const char *kiln_constant_string(struct kiln_job *job, LLVMValueRef pointer) {
    int64_t offset = 0;
    LLVMValueRef global = LLVMIsAGlobalVariable(kiln_strip_offsets(job, pointer, &offset));
    LLVMValueRef bytes = global && LLVMIsGlobalConstant(global) ? LLVMGetInitializer(global) : NULL;
    if (bytes && LLVMIsNull(bytes))
        return "";
    if (!bytes || !LLVMIsAConstantDataArray(bytes) || !LLVMIsConstantString(bytes))
        return NULL;
    size_t len;
    const char *text = LLVMGetAsString(bytes, &len);
    return (uint64_t)offset < len ? kiln_format(job->arena, "%.*s", (int)(len - offset), text + offset)
                                  : NULL;
}

struct kiln_values kiln_sources_of(struct kiln_job *job, LLVMValueRef pointer) {
    struct kiln_values pending = {0}, sources = {0};
    struct kiln_map seen = {0};
    kiln_push(job->arena, &pending, pointer);
    kiln_each(value, pending) {
        LLVMValueRef object = kiln_object_of(value);
        if (!kiln_set_add(job->arena, &seen, object))
            continue;
        if (!LLVMIsAPHINode(object) && !LLVMIsASelectInst(object))
            kiln_push(job->arena, &sources, object);
        else
            for (int i = LLVMIsASelectInst(object) != NULL; i < LLVMGetNumOperands(object); i++)
                kiln_push(job->arena, &pending, LLVMGetOperand(object, i));
    }
    return sources;
}
