/* Read a function's C parameters back from the prologue that clang writes for x86-64.
 *
 * That ABI passes a struct of up to 16 bytes, a small vector, a complex number or an __int128 as one or two
 * numbers of other types. The prologue stores those into an alloca of the real type:
 *   define void @k(<2 x float> %s.coerce0, float %s.coerce1)     struct { float a, b, c; } s
 *     %s = alloca %struct.S;  %tmp = alloca {<2 x float>, float}
 *     store %s.coerce0, %tmp+0;  store %s.coerce1, %tmp+8;  memcpy(%s, %tmp, 12)
 */
#include <string.h>

#include "cpu/calls.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/kernel.h"

enum { REGISTER_SIZE = 8, LARGEST_SPLIT = 16 };

/* Whether the alloca is that of a local variable, which a parameter's never has. */
static bool has_lifetime(LLVMValueRef alloca) {
    kiln_each_use(use, alloca)
        if (kiln_is_lifetime_marker(LLVMGetUser(use)))
            return true;
    return false;
}

/* The alloca into which the prologue stores the argument, if it may be a piece of something else. */
static LLVMValueRef home_of(struct kiln_job *job, LLVMValueRef arg, uint64_t *offset) {
    LLVMValueRef fn = LLVMGetParamParent(arg);
    LLVMUseRef use = LLVMGetFirstUse(arg);
    /* Names settle it. Without them, trust the shape only in clang's own x86 output. */
    bool may_be_piece = *kiln_name(arg) ? strstr(kiln_name(arg), ".coerce") != NULL
                                        : kiln_tag(fn, KILN_FUNCTION_INDEX, "no-trapping-math") &&
                                              !kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_SOURCE);
    if (!may_be_piece || !use || LLVMGetNextUse(use))
        return NULL;
    LLVMValueRef store = LLVMGetUser(use);
    if (!LLVMIsAStoreInst(store) || LLVMGetOperand(store, 0) != arg ||
        LLVMGetInstructionParent(store) != LLVMGetEntryBasicBlock(fn))
        return NULL;
    *offset = 0;
    LLVMValueRef home =
        LLVMIsAAllocaInst(kiln_strip_offsets(job, LLVMGetOperand(store, 1), (int64_t *)offset));
    if (!home || has_lifetime(home) || *offset % REGISTER_SIZE || *offset >= LARGEST_SPLIT)
        return NULL;
    LLVMTypeRef type = LLVMGetAllocatedType(home);
    return kiln_size_of(job, type) <= LARGEST_SPLIT && LLVMGetTypeKind(type) != LLVMArrayTypeKind ? home
                                                                                                  : NULL;
}

/* Pieces that are larger than the value go to a temporary. It is an integer of odd width, or an unnamed pair
 * of two different types; a pair of one type is a complex number. */
static bool is_temporary_type(LLVMTypeRef type) {
    if (kiln_is_integer(type))
        return __builtin_popcount(LLVMGetIntTypeWidth(type)) != 1;
    return LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMIsLiteralStruct(type) &&
           LLVMCountStructElementTypes(type) == 2 &&
           LLVMStructGetTypeAtIndex(type, 0) != LLVMStructGetTypeAtIndex(type, 1);
}

static LLVMValueRef final_home(LLVMValueRef home) {
    if (is_temporary_type(LLVMGetAllocatedType(home)))
        kiln_each_use(use, home) {
            LLVMValueRef copy = LLVMGetUser(use);
            if (LLVMIsAMemCpyInst(copy) && LLVMGetOperand(copy, 1) == home &&
                LLVMIsAAllocaInst(LLVMGetOperand(copy, 0)))
                return LLVMGetOperand(copy, 0);
        }
    return home;
}

struct kiln_c_params kiln_c_params(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_c_params params = {0};
    LLVMValueRef open_home = NULL; /* of the previous argument, if a second piece may follow */
    for (unsigned i = 0; i < LLVMCountParams(fn); i++) {
        LLVMValueRef arg = LLVMGetParam(fn, i);
        LLVMTypeRef byval = kiln_byval_type(fn, i);
        uint64_t offset = 0;
        LLVMValueRef home = byval ? NULL : home_of(job, arg, &offset);
        if (home && home == open_home) {
            params.at[params.len - 1].offset[params.at[params.len - 1].count++] = offset;
            open_home = NULL;
            continue;
        }
        open_home = home;

        struct kiln_c_param param = {.type = LLVMTypeOf(arg), .first = i, .count = 1, .by_address = byval};
        if (home) {
            param.type = LLVMGetAllocatedType(final_home(home));
            param.align = LLVMGetAlignment(final_home(home));
            param.offset[0] = offset;
        } else if (byval) {
            param.type = byval;
            param.align = kiln_stated_alignment(fn, i);
        } else if (param.type == kiln_int_type(job, 1)) {
            param.type = kiln_int_type(job, 8);
        }
        if (param.align < kiln_align_of(job, param.type))
            param.align = kiln_align_of(job, param.type);
        kiln_push(job->arena, &params, param);
    }
    return params;
}

LLVMValueRef kiln_build_param_buffer(struct kiln_job *job, const struct kiln_c_param *param) {
    uint64_t size = kiln_round_up(kiln_size_of(job, param->type), REGISTER_SIZE);
    LLVMValueRef buffer = LLVMBuildAlloca(job->builder, LLVMArrayType2(kiln_int_type(job, 8), size), "");
    LLVMSetAlignment(buffer, param->align > LARGEST_SPLIT ? param->align : LARGEST_SPLIT);
    return buffer;
}

/* Clang says noundef of every scalar and of no struct, but the optimiser drops that from an unused parameter. */
static bool lacks_noundef(LLVMValueRef kernel, unsigned i) {
    return !kiln_byval_type(kernel, i) && !kiln_attribute(kernel, i + 1, "noundef");
}

bool kiln_param_is_in_doubt(struct kiln_job *job, LLVMValueRef kernel, unsigned i, uint64_t offset) {
    LLVMValueRef param = LLVMGetParam(kernel, i);
    LLVMTypeRef type = LLVMTypeOf(param);
    uint64_t size = kiln_size_of(job, type);
    if (*kiln_name(param))
        return strstr(kiln_name(param), ".coerce");
    /* A short vector of the source is passed as a number. */
    if (kiln_is_vector(type) && size <= sizeof(uint64_t))
        return true;
    if (!lacks_noundef(kernel, i) || kiln_attribute(kernel, i + 1, "signext") ||
        kiln_attribute(kernel, i + 1, "zeroext"))
        return false;
    bool may_be_second = i > 0 && lacks_noundef(kernel, i - 1) && size < sizeof(uint64_t) &&
                         kiln_size_of(job, LLVMTypeOf(LLVMGetParam(kernel, i - 1))) == sizeof(uint64_t);
    bool may_move = kiln_is_integer(type) && (offset % size != 0 || LLVMGetIntTypeWidth(type) != 8 * size);
    return LLVMGetFirstUse(param) || may_be_second || may_move;
}
