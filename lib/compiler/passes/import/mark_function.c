/* Turn the mark that kiln_map leaves into a kernel that calls the mapped function. From here on the function
 * is linked and checked like any other device code. The kernel itself is never launched.
 * Needs: nothing.  Leaves: a kiln_function that lacks only its symbol and code (link/functions.c).
 *   @d = constant {@f, null, null, null} with "kiln.function"
 *     ->  @d = constant {null, "kk", null, null}
 *         define internal void @kiln_map_f(ptr %p) "kiln.kernel" "kiln.function"="d" { *p = f(p[0], p[1]) }
 */
#include <kiln/tensor.h>

#include "passes/import/import.h"

/* IR keeps the sign only of integers that are narrower than int. The wider ones convert alike either way. */
static int dtype_of_param(LLVMValueRef fn, unsigned param) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(fn, param));
    bool is_unsigned = kiln_attribute(fn, param + 1, "zeroext");
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind:
        return KILN_F16;
    case LLVMFloatTypeKind:
        return KILN_F32;
    case LLVMDoubleTypeKind:
        return KILN_F64;
    case LLVMIntegerTypeKind:
        break;
    default:
        return -1;
    }
    unsigned bits = LLVMGetIntTypeWidth(type);
    return bits == 1    ? KILN_BOOL
           : bits == 8  ? (is_unsigned ? KILN_U8 : KILN_I8)
           : bits == 16 ? (is_unsigned ? KILN_U16 : KILN_I16)
           : bits == 32 ? KILN_I32
           : bits == 64 ? KILN_I64
                        : -1;
}

/* NULL unless the function takes and returns numbers. */
static const char *describe_params(struct kiln_job *job, LLVMValueRef fn) {
    LLVMTypeRef type = LLVMGlobalGetValueType(fn);
    if (LLVMIsFunctionVarArg(type) || kiln_is_void(LLVMGetReturnType(type)))
        return NULL;
    char *letters = kiln_new(job->arena, char, LLVMCountParams(fn) + 1);
    for (unsigned i = 0; i < LLVMCountParams(fn); i++) {
        if (dtype_of_param(fn, i) < 0)
            return NULL;
        letters[i] = (char)(KILN_FIRST_PARAMETER_LETTER_ + dtype_of_param(fn, i));
    }
    return letters;
}

static LLVMValueRef add_kernel(struct kiln_job *job, LLVMValueRef fn) {
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(job->context), KILN_TYPES(kiln_pointer_type(job)), false);
    LLVMValueRef kernel =
        LLVMAddFunction(job->module, kiln_format(job->arena, "kiln_map_%s", kiln_name(fn)), type);
    LLVMSetLinkage(kernel, LLVMInternalLinkage);
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, kernel, ""));
    LLVMValueRef memory = LLVMGetParam(kernel, 0),
                 *args = kiln_new(job->arena, LLVMValueRef, LLVMCountParams(fn));
    for (unsigned i = 0; i < LLVMCountParams(fn); i++)
        args[i] = LLVMBuildLoad2(job->builder, LLVMTypeOf(LLVMGetParam(fn, i)),
                                 kiln_build_offset(job, memory, i * sizeof(double)), "");
    LLVMBuildStore(
        job->builder,
        LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(fn), fn, args, LLVMCountParams(fn), ""), memory);
    LLVMBuildRetVoid(job->builder);
    kiln_mark_kernel(kernel);
    return kernel;
}

LLVMValueRef kiln_mark_mapped_function(struct kiln_job *job, LLVMValueRef descriptor) {
    LLVMValueRef members = LLVMGetInitializer(descriptor);
    LLVMValueRef address = members ? LLVMGetAggregateElement(members, 0) : NULL;
    LLVMValueRef fn = address ? LLVMIsAFunction(address) : NULL;
    const char *params = fn ? describe_params(job, fn) : NULL;
    if (!params) {
        kiln_error(job, fn, "kiln_map needs a function that takes and returns numbers, and '%s' is not one",
                   kiln_name(address ? address : descriptor));
        return NULL;
    }
    LLVMValueRef null = LLVMConstNull(kiln_pointer_type(job));
    LLVMValueRef text = LLVMConstStringInContext2(job->context, params, LLVMCountParams(fn), false);
    LLVMSetInitializer(
        descriptor,
        LLVMConstNamedStruct(LLVMTypeOf(members),
                             KILN_VALUES(null, kiln_add_constant(job, text, "kiln.params"), null, null)));
    LLVMValueRef kernel = add_kernel(job, fn);
    kiln_set_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_FUNCTION, kiln_name(descriptor));
    return kernel;
}
