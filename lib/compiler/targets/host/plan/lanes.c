#include "targets/host/plan/lanes.h"

#include "ir/inspect.h"

enum { MAX_LINEAR_DEPTH = 10 };

/* With `exactly`, the value must also be free of signed overflow, as it is going to be extended. */
static bool is_linear(const struct flow *flow, LLVMValueRef value, bool exactly, unsigned depth) {
    if (kiln_shape_of(flow, value).certainty == STRIDE_EXACT)
        return !exactly || kiln_never_wraps(flow, value, true);
    LLVMOpcode opcode = kiln_opcode(value);
    bool is_product = opcode == LLVMMul || opcode == LLVMShl;
    if (depth == MAX_LINEAR_DEPTH)
        return false;
    if (opcode == LLVMSExt || (opcode == LLVMZExt && LLVMGetNNeg(value)))
        exactly = true;
    else if (is_product || opcode == LLVMAdd || opcode == LLVMSub ? exactly && !LLVMGetNSW(value)
                                                                  : opcode != LLVMGetElementPtr)
        return false;

    unsigned moving = 0;
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        LLVMValueRef operand = LLVMGetOperand(value, i);
        if (kiln_is_uniform(flow, operand))
            continue;
        bool is_extended = exactly || (opcode == LLVMGetElementPtr && kiln_bits_of(operand) < 64);
        if ((opcode == LLVMShl && i == 1) || !is_linear(flow, operand, is_extended, depth + 1))
            return false;
        moving++;
    }
    return !is_product || moving == 1;
}

bool kiln_vector_is_linear(const struct flow *flow, LLVMValueRef value) {
    return is_linear(flow, value, false, 0);
}

bool kiln_vector_is_apart(const struct flow *flow, LLVMValueRef access) {
    struct shape shape = kiln_shape_of(flow, kiln_address_of(access));
    int64_t size = kiln_size_of(flow->job, kiln_access_type(access));
    return !shape_has_stride(shape) || shape.stride > size || shape.stride < -size;
}
