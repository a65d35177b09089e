/* Let C call the stub of an OpenCL C kernel. clang passes such a kernel every struct by address and every
 * vector as it is, where a C caller follows section 3.2.3 of the x86-64 psABI.
 *   define spir_kernel void @k(ptr byval({float, float, i32}) %s)
 *     ->  define void @k(double %0, i64 %1) { store both in %s;  call @k.opencl(ptr byval %s) }
 */
#include <string.h>

#include "cpu/calls.h"
#include "link/opencl.h"

enum { LARGEST_IN_REGISTERS = 16, INTEGER_REGISTERS = 6, SSE_REGISTERS = 8 };

/* Of two members that share an eightbyte, the later class wins. */
enum class { CLASS_NONE, CLASS_SSE, CLASS_UNKNOWN, CLASS_INTEGER, CLASS_MEMORY };

struct registers {
    int integer, sse;
    unsigned vector_size;
};

static bool is_union(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMGetStructName(type) &&
           kiln_starts_with(LLVMGetStructName(type), "union.");
}

static enum class class_of_leaf(struct kiln_job *job, LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    bool is_short_vector = kind == LLVMVectorTypeKind && kiln_size_of(job, type) < KILN_EIGHTBYTE;
    return kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind || is_short_vector ? CLASS_INTEGER
                                                                                         : CLASS_SSE;
}

/* IR shows only one member of a union, and spells the padding of an over-aligned struct as an array of bytes.
 */
struct doubts {
    bool in_union, may_have_padding;
};

static void classify(struct kiln_job *job, LLVMTypeRef type, uint64_t offset, struct doubts doubts,
                     enum class classes[2]) {
    uint64_t size = kiln_size_of(job, type);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    bool may_be_padding = kind == LLVMArrayTypeKind && LLVMGetElementType(type) == kiln_int_type(job, 8) &&
                          (doubts.in_union || doubts.may_have_padding);
    doubts.in_union |= is_union(type);
    if (kind == LLVMStructTypeKind) {
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            classify(job, LLVMStructGetTypeAtIndex(type, i),
                     offset + LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, i), doubts,
                     classes);
    } else if (kind == LLVMArrayTypeKind && !may_be_padding) {
        for (uint64_t at = 0; at < size; at += kiln_size_of(job, LLVMGetElementType(type)))
            classify(job, LLVMGetElementType(type), offset + at, doubts, classes);
    } else {
        enum class class = class_of_leaf(job, type);
        if (may_be_padding || (doubts.in_union && class == CLASS_SSE))
            class = CLASS_UNKNOWN;
        if (offset % kiln_align_of(job, type))
            class = CLASS_MEMORY;
        for (uint64_t at = offset; at < offset + size; at++)
            if (class > classes[at / KILN_EIGHTBYTE])
                classes[at / KILN_EIGHTBYTE] = class;
    }
}

/* A struct of one vector is passed as that vector. */
static LLVMTypeRef sole_member(LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMCountStructElementTypes(type) == 1 &&
        !is_union(type))
        return sole_member(LLVMStructGetTypeAtIndex(type, 0));
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind && LLVMGetArrayLength2(type) == 1)
        return sole_member(LLVMGetElementType(type));
    return type;
}

/* False if the IR does not say how the value is passed. */
static bool choose_pieces(struct kiln_job *job, struct kiln_passing *passing, struct registers *left) {
    uint64_t size = kiln_size_of(job, passing->type);
    LLVMTypeRef sole = sole_member(passing->type);
    if (LLVMGetTypeKind(sole) == LLVMVectorTypeKind && size > KILN_EIGHTBYTE && size <= left->vector_size) {
        passing->pieces[passing->piece_count++] =
            LLVMVectorType(kiln_int_type(job, 64), size / KILN_EIGHTBYTE);
        left->sse -= left->sse > 0;
        return true;
    }
    if (size > LARGEST_IN_REGISTERS)
        return true;

    enum class classes[2] = {CLASS_NONE, CLASS_NONE};
    classify(job, passing->type, 0,
             (struct doubts){.may_have_padding = passing->align > kiln_align_of(job, passing->type)},
             classes);
    int integer = (classes[0] == CLASS_INTEGER) + (classes[1] == CLASS_INTEGER);
    int sse = (classes[0] == CLASS_SSE) + (classes[1] == CLASS_SSE);
    if (classes[0] == CLASS_MEMORY || classes[1] == CLASS_MEMORY)
        return true;
    if (classes[0] == CLASS_UNKNOWN || classes[1] == CLASS_UNKNOWN)
        return false;
    if (integer > left->integer || sse > left->sse)
        return true;
    left->integer -= integer, left->sse -= sse;
    for (int i = 0; i < integer + sse; i++)
        passing->pieces[passing->piece_count++] =
            classes[i] == CLASS_SSE ? LLVMDoubleTypeInContext(job->context) : kiln_int_type(job, 64);
    return true;
}

/* Wide vectors go in registers if the CPU that the file is compiled for has them. */
static unsigned vector_register_size(LLVMValueRef kernel) {
    const char *features = kiln_tag(kernel, KILN_FUNCTION_INDEX, "target-features");
    return !features ? 16 : strstr(features, "+avx512f") ? 64 : strstr(features, "+avx") ? 32 : 16;
}

struct kiln_passing *kiln_plan_c_arguments(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_passing *all = kiln_new(job->arena, struct kiln_passing, LLVMCountParams(kernel));
    struct registers left = {INTEGER_REGISTERS, SSE_REGISTERS, vector_register_size(kernel)};
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        LLVMTypeRef byval = kiln_byval_type(kernel, i);
        LLVMAttributeRef align = byval ? kiln_attribute(kernel, i + 1, "align") : NULL;
        all[i].type = byval ? byval : LLVMTypeOf(LLVMGetParam(kernel, i));
        all[i].align = align ? LLVMGetEnumAttributeValue(align) : kiln_align_of(job, all[i].type);
        all[i].unknown = !choose_pieces(job, &all[i], &left);
    }
    return all;
}

static LLVMAttributeRef byval_attribute(struct kiln_job *job, LLVMTypeRef type) {
    return LLVMCreateTypeAttribute(job->context, LLVMGetEnumAttributeKindForName("byval", strlen("byval")),
                                   type);
}

/* The address of the argument whose pieces start at parameter *next. */
static LLVMValueRef build_argument(struct kiln_job *job, LLVMValueRef entry,
                                   const struct kiln_passing *passing, unsigned *next) {
    if (passing->piece_count == 0) {
        LLVMAddAttributeAtIndex(entry, *next + 1, byval_attribute(job, passing->type));
        kiln_add_attribute(entry, *next + 1, "align",
                           passing->align > KILN_EIGHTBYTE ? passing->align : KILN_EIGHTBYTE);
        return LLVMGetParam(entry, (*next)++);
    }
    LLVMValueRef buffer =
        kiln_build_param_buffer(job, &(struct kiln_c_param){.type = passing->type, .align = passing->align});
    for (unsigned i = 0; i < passing->piece_count; i++) {
        LLVMValueRef place = kiln_build_offset(job, buffer, i * KILN_EIGHTBYTE);
        LLVMSetAlignment(LLVMBuildStore(job->builder, LLVMGetParam(entry, (*next)++), place), KILN_EIGHTBYTE);
    }
    return buffer;
}

static LLVMValueRef declare_entry(struct kiln_job *job, LLVMValueRef stub,
                                  const struct kiln_passing *arguments) {
    static const char *const cpu_tags[] = {"target-cpu", "target-features"};
    struct kiln_types types = {0};
    for (unsigned i = 0; i < LLVMCountParams(stub); i++)
        for (unsigned piece = 0; piece == 0 || piece < arguments[i].piece_count; piece++)
            kiln_push(job->arena, &types,
                      arguments[i].piece_count ? arguments[i].pieces[piece] : kiln_pointer_type(job));
    LLVMValueRef entry = LLVMAddFunction(
        job->module, "", LLVMFunctionType(LLVMVoidTypeInContext(job->context), types.at, types.len, false));
    kiln_take_name(job, entry, stub);
    LLVMSetLinkage(entry, LLVMGetLinkage(stub));
    LLVMSetVisibility(entry, LLVMGetVisibility(stub));
    for (size_t i = 0; i < KILN_COUNT(cpu_tags); i++)
        if (kiln_tag(stub, KILN_FUNCTION_INDEX, cpu_tags[i]))
            kiln_set_tag(entry, KILN_FUNCTION_INDEX, cpu_tags[i],
                         kiln_tag(stub, KILN_FUNCTION_INDEX, cpu_tags[i]));
    return entry;
}

void kiln_give_stub_c_convention(struct kiln_job *job, LLVMValueRef stub) {
    const struct kiln_passing *arguments = kiln_plan_c_arguments(job, stub);
    for (unsigned i = 0; i < LLVMCountParams(stub); i++) {
        if (!arguments[i].unknown)
            continue;
        kiln_error(job, stub,
                   "C cannot pass parameter %u of kernel '%s', a small union or over-aligned struct", i + 1,
                   kiln_name(stub));
        kiln_note(job, NULL, "pass a pointer to it, or load the file as a module: kilncc --emit=bundle");
    }
    LLVMValueRef entry = declare_entry(job, stub, arguments);
    LLVMReplaceAllUsesWith(stub, entry);
    kiln_set_name(stub, kiln_format(job->arena, "%s.opencl", kiln_name(entry)));
    LLVMSetLinkage(stub, LLVMInternalLinkage);
    LLVMSetFunctionCallConv(stub, LLVMCCallConv);

    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, entry, ""));
    struct kiln_values values = {0};
    for (unsigned i = 0, next = 0; i < LLVMCountParams(stub); i++) {
        LLVMValueRef address = build_argument(job, entry, &arguments[i], &next);
        kiln_push(job->arena, &values,
                  kiln_byval_type(stub, i) ? address
                                           : LLVMBuildLoad2(job->builder, arguments[i].type, address, ""));
    }
    LLVMValueRef call =
        LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(stub), stub, values.at, values.len, "");
    for (unsigned i = 0; i < LLVMCountParams(stub); i++) {
        unsigned count = LLVMGetAttributeCountAtIndex(stub, i + 1);
        LLVMAttributeRef *attributes = kiln_new(job->arena, LLVMAttributeRef, count);
        LLVMGetAttributesAtIndex(stub, i + 1, attributes);
        for (unsigned k = 0; k < count; k++)
            LLVMAddCallSiteAttribute(call, i + 1, attributes[k]);
    }
    LLVMBuildRetVoid(job->builder);
}
