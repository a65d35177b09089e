/* The buffers on the stack through which operands and results pass, in a loop over the lanes. */
#include "targets/host/vectorise/vector.h"

enum { MAX_LANE_BYTES = 16 };

/* In memory a vector is packed to the bit, so integers go there in whole elements. */
static LLVMTypeRef stored_type(struct vectoriser *v, LLVMTypeRef type) {
    if (!kiln_is_integer(type))
        return type;
    unsigned bits = 8;
    while (bits < LLVMGetIntTypeWidth(type))
        bits *= 2;
    return kiln_int_type(v->job, bits);
}

static LLVMValueRef next_buffer(struct vectoriser *v) {
    if (v->buffers_used == v->buffers.len) {
        LLVMValueRef buffer = kiln_vector_variable(
            v, LLVMArrayType2(kiln_int_type(v->job, 8), v->width * MAX_LANE_BYTES), "lanes");
        LLVMSetAlignment(buffer, MAX_LANE_BYTES);
        kiln_push(v->job->arena, &v->buffers, buffer);
    }
    return v->buffers.at[v->buffers_used++];
}

static LLVMValueRef element_of_next_buffer(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef lane) {
    return LLVMBuildGEP2(v->builder, stored_type(v, type), next_buffer(v), &lane, 1, "");
}

/* These four take one buffer for each scalar of the type, in the same order. */

void kiln_vector_store_lanes(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef vector) {
    unsigned count = kiln_member_count(type);
    for (unsigned i = 0; i < count; i++)
        kiln_vector_store_lanes(v, kiln_member_type(type, i), kiln_vector_get_part(v, vector, i));
    if (count)
        return;
    vector = LLVMBuildZExtOrBitCast(v->builder, vector, kiln_vector_type(v, stored_type(v, type)), "");
    LLVMSetAlignment(LLVMBuildStore(v->builder, vector, next_buffer(v)), MAX_LANE_BYTES);
}

LLVMValueRef kiln_vector_load_lane(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef lane) {
    unsigned count = kiln_member_count(type);
    if (!count) {
        LLVMValueRef value =
            LLVMBuildLoad2(v->builder, stored_type(v, type), element_of_next_buffer(v, type, lane), "");
        return LLVMBuildTruncOrBitCast(v->builder, value, type, "");
    }
    LLVMValueRef whole = LLVMGetPoison(type);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef part = kiln_vector_load_lane(v, kiln_member_type(type, i), lane);
        whole = kiln_is_vector(type)
                    ? LLVMBuildInsertElement(v->builder, whole, part, kiln_int(v->job, 32, i), "")
                    : LLVMBuildInsertValue(v->builder, whole, part, i, "");
    }
    return whole;
}

void kiln_vector_store_lane(struct vectoriser *v, LLVMValueRef value, LLVMValueRef lane) {
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned count = kiln_member_count(type);
    for (unsigned i = 0; i < count; i++)
        kiln_vector_store_lane(v, kiln_vector_get_part(v, value, i), lane);
    if (count)
        return;
    value = LLVMBuildZExtOrBitCast(v->builder, value, stored_type(v, type), "");
    LLVMBuildStore(v->builder, value, element_of_next_buffer(v, type, lane));
}

LLVMValueRef kiln_vector_load_lanes(struct vectoriser *v, LLVMTypeRef type) {
    unsigned count = kiln_member_count(type);
    if (!count) {
        LLVMValueRef vector =
            LLVMBuildLoad2(v->builder, kiln_vector_type(v, stored_type(v, type)), next_buffer(v), "");
        LLVMSetAlignment(vector, MAX_LANE_BYTES);
        return LLVMBuildTruncOrBitCast(v->builder, vector, kiln_vector_type(v, type), "");
    }
    LLVMValueRef whole = LLVMGetPoison(kiln_vector_type(v, type));
    for (unsigned i = 0; i < count; i++)
        whole = LLVMBuildInsertValue(v->builder, whole, kiln_vector_load_lanes(v, kiln_member_type(type, i)),
                                     i, "");
    return whole;
}
