/* Turn longjmp into returns, up to the call of a function whose setjmp filled the buffer.
 * Needs: helpers inlined, but for those that call setjmp.  Leaves: no calls of either.
 *   setjmp(buffer)         ->  buffer = {number of this call of the function, site};  result = 0;  site:
 *   longjmp(buffer, value) ->  wanted = buffer;  return ...
 *                              if (wanted.call == own number) { result = value;  goto wanted.site; }
 */
#include "analysis/liveness.h"
#include "ir/inspect.h"
#include "ir/shim_flow.h"
#include "ir/shim_legalise.h"
#include "passes/calls/calls.h"

/* Where a jmp_buf keeps them. */
enum { CALL_OFFSET = 0, SITE_OFFSET = 8 };

/* A function that calls setjmp. */
struct catcher {
    LLVMValueRef fn, number, result;
    struct kiln_blocks sites;
    struct kiln_values variables;
};

struct jumps {
    LLVMValueRef count, call, site, value; /* thread-local; `call` is 0 unless a jump is under way */
    struct kiln_map catchers;
};

static LLVMValueRef build_load(struct kiln_job *job, LLVMValueRef variable) {
    return LLVMBuildLoad2(job->builder, LLVMGlobalGetValueType(variable), variable, "");
}

static void lower_setjmp(struct kiln_job *job, struct catcher *catcher, LLVMValueRef call, bool grows) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef buffer = LLVMGetOperand(call, 0);
    LLVMTypeRef pointer = kiln_pointer_type(job);
    kiln_build_before(job, call);
    LLVMBuildStore(b, catcher->number, kiln_build_offset(job, buffer, CALL_OFFSET));
    LLVMBuildStore(b, kiln_int(job, 32, catcher->sites.len), kiln_build_offset(job, buffer, SITE_OFFSET));
    LLVMBuildStore(b, kiln_int(job, 32, 0), catcher->result);
    LLVMValueRef top = grows ? kiln_build_intrinsic(job, "llvm.stacksave", &pointer, 1, NULL, 0) : NULL;
    kiln_push(job->arena, &catcher->sites, kiln_shim_split_block(call, "jumped"));
    kiln_build_before(job, call);
    if (top)
        kiln_build_intrinsic(job, "llvm.stackrestore", &pointer, 1, &top, 1);
    kiln_replace_and_erase(call, LLVMBuildLoad2(b, kiln_int_type(job, 32), catcher->result, ""));
}

static struct catcher *make_catcher(struct kiln_job *job, const struct jumps *jumps, LLVMValueRef fn) {
    struct catcher *catcher = kiln_new(job->arena, struct catcher, 1);
    bool grows = kiln_has_dynamic_alloca(fn);
    kiln_build_at_start(job, fn);
    *catcher = (struct catcher){fn, .result = LLVMBuildAlloca(job->builder, kiln_int_type(job, 32), "")};
    catcher->number = LLVMBuildAdd(job->builder, build_load(job, jumps->count), kiln_int(job, 64, 1), "");
    LLVMBuildStore(job->builder, catcher->number, jumps->count);
    kiln_push(job->arena, &catcher->variables, catcher->result);

    struct kiln_values insts = kiln_instructions(job, fn);
    kiln_each(inst, insts)
        if (kiln_is_lifetime_marker(inst)) /* a jump goes back into scopes that have ended */
            LLVMInstructionEraseFromParent(inst);
        else if (kiln_callee(inst) && kiln_is_setjmp(kiln_callee(inst)))
            lower_setjmp(job, catcher, inst, grows);

    /* The new edges to the sites do not pass where these values are made. */
    struct kiln_values *live = kiln_live_into(job, fn, catcher->sites);
    struct kiln_map demoted = {0};
    for (size_t i = 0; i < catcher->sites.len; i++)
        kiln_each(value, live[i])
            if (value != catcher->number && kiln_set_add(job->arena, &demoted, value))
                kiln_push(job->arena, &catcher->variables, kiln_shim_demote(value));
    return catcher;
}

static LLVMBasicBlockRef add_stray(struct kiln_job *job, LLVMValueRef kernel) {
    LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(job->context, kernel, "stray");
    kiln_build_at_end(job, block);
    kiln_build_failure(job, kernel, "longjmp was given a buffer that no running function has filled");
    return block;
}

static LLVMBasicBlockRef add_landing(struct kiln_job *job, LLVMValueRef fn, void *data) {
    const struct jumps *jumps = data;
    const struct catcher *catcher = kiln_map_get(&jumps->catchers, fn);
    LLVMBasicBlockRef onward = kiln_is_kernel(fn) ? add_stray(job, fn)
                               : catcher          ? kiln_add_early_return(job, fn)
                                                  : NULL;
    if (!catcher)
        return onward;
    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef landing = LLVMAppendBasicBlockInContext(job->context, fn, "landing"),
                      caught = LLVMAppendBasicBlockInContext(job->context, fn, "caught");
    kiln_build_at_end(job, landing);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntEQ, build_load(job, jumps->call), catcher->number, ""), caught,
                    onward);
    kiln_build_at_end(job, caught);
    LLVMBuildStore(b, kiln_int(job, 64, 0), jumps->call);
    LLVMBuildStore(b, build_load(job, jumps->value), catcher->result);
    LLVMValueRef choice = LLVMBuildSwitch(b, build_load(job, jumps->site), catcher->sites.at[0], 0);
    for (size_t i = 1; i < catcher->sites.len; i++)
        LLVMAddCase(choice, kiln_int(job, 32, i), catcher->sites.at[i]);
    return landing;
}

static LLVMValueRef build_nonzero(struct kiln_job *job, LLVMValueRef value, int64_t instead) {
    return LLVMBuildSelect(job->builder, LLVMBuildIsNull(job->builder, value, ""),
                           LLVMConstInt(LLVMTypeOf(value), instead, true), value, "");
}

static void start_jump(struct kiln_job *job, const struct jumps *jumps, LLVMValueRef call) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef buffer = LLVMGetOperand(call, 0);
    kiln_build_before(job, call);
    LLVMValueRef number =
        LLVMBuildLoad2(b, kiln_int_type(job, 64), kiln_build_offset(job, buffer, CALL_OFFSET), "");
    LLVMBuildStore(b, build_nonzero(job, number, -1), jumps->call);
    LLVMBuildStore(b,
                   LLVMBuildLoad2(b, kiln_int_type(job, 32), kiln_build_offset(job, buffer, SITE_OFFSET), ""),
                   jumps->site);
    LLVMBuildStore(b, build_nonzero(job, kiln_build_resize(job, LLVMGetOperand(call, 1), 32), 1),
                   jumps->value);
}

static struct kiln_values calls_of(struct kiln_job *job, bool (*test)(LLVMValueRef)) {
    struct kiln_values calls = {0};
    kiln_each_function(fn, job->module)
        for (LLVMUseRef use = test(fn) ? LLVMGetFirstUse(fn) : NULL; use; use = LLVMGetNextUse(use))
            kiln_push(job->arena, &calls, LLVMGetUser(use));
    return calls;
}

bool kiln_lower_jumps(struct kiln_job *job) {
    struct kiln_values setjmps = calls_of(job, kiln_is_setjmp), longjmps = calls_of(job, kiln_is_longjmp);
    if (!setjmps.len && !longjmps.len)
        return false;
    struct jumps jumps = {.count = kiln_add_thread_local(job, kiln_int(job, 64, 0), "kiln.jump.count"),
                          .call = kiln_add_thread_local(job, kiln_int(job, 64, 0), "kiln.jump.call"),
                          .site = kiln_add_thread_local(job, kiln_int(job, 32, 0), "kiln.jump.site"),
                          .value = kiln_add_thread_local(job, kiln_int(job, 32, 0), "kiln.jump.value")};
    struct kiln_values functions = {0};
    kiln_each(call, setjmps)
        if (kiln_set_add(job->arena, &jumps.catchers, kiln_function_of(call)))
            kiln_push(job->arena, &functions, kiln_function_of(call));
    kiln_each(fn, functions)
        kiln_map_put(job->arena, &jumps.catchers, fn, make_catcher(job, &jumps, fn));
    kiln_each(call, longjmps)
        start_jump(job, &jumps, call);
    kiln_unwind(job, &(struct kiln_unwinding){jumps.call, longjmps, add_landing, &jumps});

    kiln_each_function(fn, job->module) {
        const struct catcher *catcher = kiln_map_get(&jumps.catchers, fn);
        if (!LLVMIsDeclaration(fn))
            kiln_shim_remove_unreachable_blocks(fn);
        if (catcher)
            kiln_shim_promote(fn, catcher->variables.at, catcher->variables.len);
    }
    kiln_run_llvm(job, "function(simplifycfg),globaldce");
    return true;
}
