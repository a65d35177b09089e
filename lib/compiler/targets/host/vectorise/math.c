/* The calls to libm that vectors can take: Kiln has the common functions itself, and glibc's libmvec has others. */
#include <string.h>

#include "ir/inspect.h"
#include "targets/host/vectorise/inline_math.h"
#include "targets/host/vectorise/vector.h"

enum { LIVE_VALUES = 8 }; /* about so many, in one of Kiln's own functions */

static const char *const names[] = {"sin",   "cos",   "exp",   "log",   "pow",   "tan",  "asin",
                                    "acos",  "atan",  "atan2", "sinh",  "cosh",  "tanh", "asinh",
                                    "acosh", "atanh", "exp2",  "exp10", "expm1", "log2", "log10",
                                    "log1p", "cbrt",  "hypot", "erf",   "erfc"};

/* Those of device/lane_math.c, and the ones among them that are quick for every argument. */
static const char own[] = " exp exp2 tanh log log2 pow sin cos ", always_quick[] = " exp exp2 tanh ";

/* These give a zero back as it is. */
static const char keeping_zero[] = " tan asin atan sinh asinh atanh expm1 log1p cbrt erf ";

/* The entry of the list that the call is to, as libm's function or as LLVM's intrinsic. */
static const char *find_math(struct kiln_job *job, LLVMValueRef call) {
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(call));
    if ((kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind) || !kiln_callee(call) ||
        !LLVMIsDeclaration(kiln_callee(call)))
        return NULL;
    const char *callee = kiln_callee_name(call), *suffix = kind == LLVMFloatTypeKind ? "f" : "";
    const char *intrinsic = kiln_intrinsic_name(job, call);
    for (size_t i = 0; i < KILN_COUNT(names); i++)
        if (strcmp(intrinsic, names[i]) == 0 ||
            (kiln_starts_with(callee, names[i]) && strcmp(callee + strlen(names[i]), suffix) == 0))
            return names[i];
    return NULL;
}

static bool lists(struct kiln_job *job, const char *list, const char *name) {
    return list && strstr(list, kiln_format(job->arena, " %s ", name));
}

static const char *name_for_type(struct kiln_job *job, LLVMValueRef call, const char *name) {
    return kiln_format(job->arena, "%s%s", name,
                       kiln_size_of(job, LLVMTypeOf(call)) == sizeof(float) ? "f" : "");
}

static LLVMValueRef declare_math(struct kiln_job *job, LLVMValueRef call, const char *symbol,
                                 unsigned lanes) {
    LLVMValueRef fn = LLVMGetNamedFunction(job->module, symbol);
    if (fn)
        return fn;
    LLVMTypeRef type = LLVMVectorType(LLVMTypeOf(call), lanes);
    fn = LLVMAddFunction(
        job->module, symbol,
        LLVMFunctionType(type, (LLVMTypeRef[]){type, type}, LLVMGetNumArgOperands(call), false));
    kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "memory", 0);
    kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "nounwind", 0);
    kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "willreturn", 0);
    return fn;
}

/* One call takes as many registers as leave room for the values that it computes on the way. */
static LLVMValueRef declare_own(struct vectoriser *v, LLVMValueRef call, const char *name) {
    struct kiln_job *job = v->job;
    unsigned lanes = v->level->register_bytes / kiln_size_of(job, LLVMTypeOf(call));
    for (unsigned registers = 2; lanes < v->width && registers <= KILN_MOST_MATH_REGISTERS &&
                                 registers * LIVE_VALUES <= v->level->registers;
         registers *= 2)
        lanes *= 2;
    name = name_for_type(job, call, name);
    LLVMValueRef fn =
        declare_math(job, call, kiln_format(job->arena, "kiln.%s.%s.%u", name, v->level->name, lanes), lanes);
    kiln_set_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_MATH, name);
    kiln_set_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_MATH_LEVEL, v->level->name);
    return fn;
}

/* The name follows the vector function ABI. NULL if no level's is exact enough. The reference is weak, so that the
 * program also links and runs where libmvec is older. */
static LLVMValueRef declare_libmvec(struct vectoriser *v, LLVMValueRef call, const char *name) {
    struct kiln_job *job = v->job;
    name = name_for_type(job, call, name);
    const struct level *level = v->level;
    if (lists(job, level->inexact_math, name))
        level = kiln_host_level(job, kiln_host_level_named(job, level->name) - 1);
    if (!level->vector_bytes)
        return NULL;
    unsigned lanes = level->register_bytes / kiln_size_of(job, LLVMTypeOf(call));
    const char *symbol = kiln_format(job->arena, "_ZGV%cN%u%s_%s", level->math_letter, lanes,
                                     LLVMGetNumArgOperands(call) == 1 ? "v" : "vv", name);
    LLVMValueRef fn = declare_math(job, call, symbol, lanes);
    kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "nonlazybind", 0);
    LLVMSetLinkage(fn, LLVMExternalWeakLinkage);
    return fn;
}

static LLVMValueRef call_math(struct vectoriser *v, LLVMValueRef call, const char *name, LLVMValueRef fn) {
    LLVMTypeRef type = LLVMGlobalGetValueType(fn);
    unsigned lanes = LLVMGetVectorSize(LLVMGetReturnType(type));
    /* An odd value in an inactive lane would send the whole call down its slow path. */
    LLVMValueRef harmless = kiln_vector_splat(v, LLVMConstReal(LLVMTypeOf(call), 1));
    LLVMValueRef mask = lists(v->job, always_quick, name) ? NULL : v->mask;
    struct kiln_values args = kiln_arguments(v->job, call), results = {0};
    for (size_t i = 0; i < args.len; i++)
        args.at[i] = kiln_mask_blend(v, mask, kiln_vector_of(v, args.at[i]), harmless);

    for (unsigned first = 0; first < v->width; first += lanes) {
        int indices[KILN_HOST_ROW];
        for (unsigned i = 0; i < lanes; i++)
            indices[i] = (first + i) % v->width;
        LLVMValueRef pieces[2];
        for (size_t i = 0; i < args.len; i++)
            pieces[i] = kiln_vector_shuffle(v, args.at[i], NULL, indices, lanes);
        kiln_push(v->job->arena, &results, LLVMBuildCall2(v->builder, type, fn, pieces, args.len, ""));
    }
    LLVMValueRef result = kiln_vector_pick(v, kiln_vector_join(v, results), NULL, 0, 1, v->width),
                 x = args.at[0];
    if (!v->level->math_drops_signs || !lists(v->job, keeping_zero, name))
        return result;
    LLVMValueRef is_zero = LLVMBuildFCmp(v->builder, LLVMRealOEQ, x, LLVMConstNull(LLVMTypeOf(x)), "");
    return LLVMBuildSelect(v->builder, is_zero, x, result, "");
}

LLVMValueRef kiln_vector_math(struct vectoriser *v, LLVMValueRef call) {
    const char *name = find_math(v->job, call);
    if (name && lists(v->job, own, name))
        return call_math(v, call, name, declare_own(v, call, name));
    LLVMValueRef fn = name ? declare_libmvec(v, call, name) : NULL;
    if (!fn)
        return NULL;
    struct fork fork = kiln_fork_begin(v, LLVMBuildIsNotNull(v->builder, fn, ""));
    kiln_fork_otherwise(v, &fork, call_math(v, call, name, fn));
    return kiln_fork_end(v, &fork, kiln_vector_each_lane(v, call));
}
