/* LLVM's intrinsics that work on each element of a vector by itself. */
#include <string.h>

#include "ir/inspect.h"
#include "targets/host/vectorise/vector.h"

static const struct intrinsic intrinsics[] = {
#define PLAIN(name) {name, ON_RESULT, false}
#define OVERFLOW(name) {name ".with.overflow", ON_OPERAND, false}
    PLAIN("fmuladd"),
    PLAIN("fma"),
    PLAIN("sqrt"),
    PLAIN("fabs"),
    PLAIN("copysign"),
    PLAIN("floor"),
    PLAIN("ceil"),
    PLAIN("trunc"),
    PLAIN("rint"),
    PLAIN("nearbyint"),
    PLAIN("round"),
    PLAIN("roundeven"),
    PLAIN("minnum"),
    PLAIN("maxnum"),
    PLAIN("minimum"),
    PLAIN("maximum"),
    PLAIN("smin"),
    PLAIN("smax"),
    PLAIN("umin"),
    PLAIN("umax"),
    PLAIN("sadd.sat"),
    PLAIN("uadd.sat"),
    PLAIN("ssub.sat"),
    PLAIN("usub.sat"),
    PLAIN("fshl"),
    PLAIN("fshr"),
    PLAIN("bswap"),
    PLAIN("bitreverse"),
    PLAIN("ctpop"),
    OVERFLOW("sadd"),
    OVERFLOW("uadd"),
    OVERFLOW("ssub"),
    OVERFLOW("usub"),
    OVERFLOW("smul"),
    OVERFLOW("umul"),
    {"abs", ON_RESULT, true},
    {"ctlz", ON_RESULT, true},
    {"cttz", ON_RESULT, true},
    {"is.fpclass", ON_OPERAND, true},
    {"fptosi.sat", ON_RESULT | ON_OPERAND, false},
    {"fptoui.sat", ON_RESULT | ON_OPERAND, false},
};

const struct intrinsic *kiln_vector_find_intrinsic(struct kiln_job *job, LLVMValueRef call) {
    bool on_scalars = LLVMGetNumArgOperands(call) && !kiln_member_count(LLVMTypeOf(LLVMGetOperand(call, 0)));
    const char *name = kiln_intrinsic_name(job, call);
    for (size_t i = 0; on_scalars && i < KILN_COUNT(intrinsics); i++)
        if (strcmp(name, intrinsics[i].name) == 0)
            return &intrinsics[i];
    return NULL;
}
