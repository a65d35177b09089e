/* The attributes of a kernel, for both readers of kiln-mark-kernels. Bad numbers are reported. */
#include <string.h>

#include "ir/inspect.h"
#include "passes/import/import.h"

void kiln_mark_group_size(struct kiln_job *job, LLVMValueRef fn, const char *tag, const LLVMValueRef *numbers,
                          size_t count) {
    const char *what = strcmp(tag, KILN_TAG_REQD) == 0 ? "required work-group size" : "work-group size hint";
    long long size[3] = {1, 1, 1};
    bool valid = count >= 1 && count <= 3;
    for (size_t d = 0; valid && d < count; d++) {
        int64_t number = 0;
        valid = numbers[d] && kiln_read_constant(numbers[d], &number) && number >= 1 && number <= INT32_MAX;
        size[d] = number;
    }
    const char *text = kiln_format(job->arena, "%lld,%lld,%lld", size[0], size[1], size[2]);
    const char *earlier = kiln_tag(fn, KILN_FUNCTION_INDEX, tag);
    if (!valid)
        kiln_error(job, fn, "the %s of kernel '%s' is malformed: it must be three integers of at least 1",
                   what, kiln_name(fn));
    else if (earlier && strcmp(earlier, text) != 0)
        kiln_error(job, fn, "the %s of kernel '%s' is given as both (%s) and (%s)", what, kiln_name(fn),
                   earlier, text);
    else
        kiln_set_tag(fn, KILN_FUNCTION_INDEX, tag, text);
}

static const char *scalar_name(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind:
        return "half";
    case LLVMFloatTypeKind:
        return "float";
    case LLVMDoubleTypeKind:
        return "double";
    case LLVMIntegerTypeKind: {
        unsigned bits = LLVMGetIntTypeWidth(type);
        return bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : bits == 64 ? "long" : NULL;
    }
    default:
        return NULL;
    }
}

void kiln_mark_vec_type(struct kiln_job *job, LLVMValueRef fn, LLVMTypeRef type, bool is_signed) {
    bool vector = type && kiln_is_vector(type);
    LLVMTypeRef element = vector ? LLVMGetElementType(type) : type;
    const char *name = element ? scalar_name(element) : NULL;
    if (!name || (vector && !kiln_is_portable_lane_count(LLVMGetVectorSize(type)))) {
        kiln_error(job, fn,
                   "the vector type hint of kernel '%s' is malformed: it must be an integer or floating "
                   "type, or a vector of 2, 3, 4, 8 or 16 of one",
                   kiln_name(fn));
        return;
    }
    const char *sign = !is_signed && kiln_is_integer(element) ? "u" : "";
    const char *lanes = vector ? kiln_format(job->arena, "%u", LLVMGetVectorSize(type)) : "";
    kiln_set_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_VEC, kiln_format(job->arena, "%s%s%s", sign, name, lanes));
}
