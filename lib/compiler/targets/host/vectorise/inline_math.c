/* Write out the common math functions in vector code, by widening those of device/lane_math.c. A call would spill every
 * vector register. This comes after the optimiser, which has then had one pure call to move or merge.
 * Needs: the steps inlined into their loops.  Leaves: no declarations with KILN_TAG_MATH.
 *   %r = call <32 x float> @kiln.logf.avx512.32(%x)
 *     ->  each operation of kiln_host_lane_logf, on two <16 x float>;  if (any lane is refused) kiln_host_redo_logf(...)
 *
 * A function with too many calls keeps them, and the callee gets that code as its body. The bits are the same.
 */
#include "targets/host/vectorise/inline_math.h"

#include "ir/report.h"
#include "ir/shim.h"
#include "passes/lower/lower.h"
#include "targets/host/vectorise/vector.h"

enum {
    MAX_GROWTH = 1500,    /* instructions, in one function */
    USUAL_WEIGHT = 10000, /* so high that registers are saved only on the way to the rare call */
};

/* One register's worth of a call. The back end is poor at conditions that span several. */
struct piece {
    struct kiln_map copy_of; /* a value of the scalar function -> its vector */
    LLVMValueRef refused;    /* a vector of i1, or NULL if the function takes all arguments */
};

static const char *tag_of(LLVMValueRef fn, const char *key) {
    return kiln_tag(fn, KILN_FUNCTION_INDEX, key);
}

static enum kiln_host_level level_of(struct kiln_job *job, LLVMValueRef fn) {
    return kiln_host_level_named(job, tag_of(fn, KILN_TAG_MATH_LEVEL));
}

static unsigned registers_of(struct kiln_job *job, LLVMValueRef call) {
    return kiln_size_of(job, LLVMTypeOf(call)) /
           kiln_host_level(job, level_of(job, kiln_callee(call)))->register_bytes;
}

static const char *library_name(struct kiln_job *job, const char *kind, LLVMValueRef fn) {
    return kiln_format(job->arena, "kiln_host_%s_%s", kind, tag_of(fn, KILN_TAG_MATH));
}

static LLVMValueRef from_library(struct kiln_job *job, const char *kind, LLVMValueRef call) {
    return LLVMGetNamedFunction(job->module, library_name(job, kind, kiln_callee(call)));
}

/* ---- Widening ---- */

static LLVMValueRef operand_in(struct vectoriser *v, const struct piece *piece, LLVMValueRef inst,
                               int index) {
    LLVMValueRef operand = LLVMGetOperand(inst, index);
    return LLVMIsAConstant(operand) ? kiln_vector_splat(v, operand) : kiln_map_get(&piece->copy_of, operand);
}

static LLVMValueRef widen_call(struct vectoriser *v, struct piece *piece, LLVMValueRef call) {
    struct kiln_values args = kiln_arguments(v->job, call);
    const struct intrinsic *intrinsic = kiln_vector_find_intrinsic(v->job, call);
    for (size_t i = 0; i < args.len - (intrinsic && intrinsic->last_is_flag); i++)
        args.at[i] = operand_in(v, piece, call, (int)i);
    if (intrinsic)
        return kiln_build_intrinsic(v->job, kiln_format(v->job->arena, "llvm.%s", intrinsic->name),
                                    KILN_TYPES(LLVMTypeOf(args.at[0])), args.at, args.len);
    if (kiln_starts_with(kiln_callee_name(call), "kiln_host_scale"))
        return v->level->build_scale ? v->level->build_scale(v->job, args.at[0], args.at[1]) : args.at[2];
    if (!kiln_is_call_to(call, "kiln_host_refuse_if"))
        kiln_internal_error(v->job, "cannot widen the call to '%s'", kiln_callee_name(call));
    piece->refused = piece->refused ? LLVMBuildOr(v->builder, piece->refused, args.at[0], "") : args.at[0];
    return NULL;
}

static LLVMValueRef widen(struct vectoriser *v, struct piece *piece, LLVMValueRef inst) {
    if (LLVMIsACallInst(inst))
        return widen_call(v, piece, inst);
    if (!kiln_is_harmless(inst))
        kiln_internal_error(v->job, "cannot widen a '%s'", kiln_shim_opcode_name(inst));
    LLVMValueRef copy = LLVMInstructionClone(inst);
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        LLVMSetOperand(copy, i, operand_in(v, piece, inst, i));
    kiln_shim_set_type(copy, kiln_vector_type(v, LLVMTypeOf(inst)));
    LLVMInsertIntoBuilder(v->builder, copy);
    return copy;
}

/* The pieces take turns, so that their latencies overlap. Returns their results. */
static struct kiln_values widen_function(struct vectoriser *v, struct piece *pieces, unsigned count,
                                         LLVMValueRef scalar, struct kiln_values args) {
    struct kiln_arena *arena = v->job->arena;
    kiln_each_at(index, arg, args)
        for (unsigned i = 0; i < count; i++)
            kiln_map_put(arena, &pieces[i].copy_of, LLVMGetParam(scalar, index),
                         kiln_vector_pick(v, arg, NULL, (int)(i * v->width), 1, v->width));
    struct kiln_values results = {0};
    kiln_each_instruction(inst, scalar) {
        for (struct piece *piece = pieces; piece < pieces + count; piece++) {
            if (LLVMIsAReturnInst(inst))
                kiln_push(arena, &results, operand_in(v, piece, inst, 0));
            else
                kiln_map_put(arena, &piece->copy_of, inst, widen(v, piece, inst));
        }
    }
    return results;
}

/* ---- The lanes that the function refuses ---- */

/* Room for a result and two arguments, which the calls of a function share. */
static LLVMValueRef find_buffer(struct vectoriser *v, LLVMTypeRef vector) {
    LLVMTypeRef type = LLVMArrayType2(vector, 3);
    kiln_each(buffer, v->buffers)
        if (LLVMGetAllocatedType(buffer) == type)
            return buffer;
    LLVMValueRef buffer = kiln_vector_variable(v, type, "redone");
    LLVMSetAlignment(buffer, v->level->register_bytes);
    kiln_push(v->job->arena, &v->buffers, buffer);
    return buffer;
}

static LLVMValueRef build_redo(struct vectoriser *v, LLVMValueRef call, LLVMValueRef marked,
                               struct kiln_values args) {
    struct kiln_job *job = v->job;
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMValueRef buffer = find_buffer(v, type);
    for (size_t i = 0; i <= args.len; i++) {
        LLVMValueRef place = kiln_build_offset(job, buffer, i * kiln_size_of(job, type));
        LLVMSetAlignment(LLVMBuildStore(v->builder, i ? args.at[i - 1] : marked, place),
                         LLVMGetAlignment(buffer));
    }
    kiln_build_call(job, library_name(job, "redo", kiln_callee(call)), LLVMVoidTypeInContext(job->context),
                    KILN_VALUES(buffer, kiln_int(job, 64, LLVMGetVectorSize(type))));
    LLVMValueRef redone = LLVMBuildLoad2(v->builder, type, buffer, "");
    LLVMSetAlignment(redone, LLVMGetAlignment(buffer));
    return redone;
}

/* Only those lanes change, so that no result depends on a neighbour's argument. */
static LLVMValueRef redo_refused(struct vectoriser *v, LLVMValueRef call, const struct piece *pieces,
                                 LLVMValueRef result, struct kiln_values args) {
    struct kiln_job *job = v->job;
    LLVMBuilderRef builder = v->builder;
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMTypeRef bits = kiln_vector_type(v, kiln_int_type(job, kiln_float_bits(LLVMGetElementType(type))));
    struct kiln_values masks = {0};
    LLVMValueRef any = NULL;
    for (const struct piece *piece = pieces; piece < pieces + registers_of(job, call); piece++) {
        kiln_push(job->arena, &masks, LLVMBuildSExt(builder, piece->refused, bits, ""));
        any = any ? LLVMBuildOr(builder, any, piece->refused, "") : piece->refused;
    }
    LLVMValueRef none =
        LLVMBuildIsNull(builder, LLVMBuildBitCast(builder, any, kiln_int_type(job, v->width), ""), "");

    LLVMBasicBlockRef usual = LLVMGetInsertBlock(builder), join = kiln_shim_split_block(call, "computed");
    LLVMBasicBlockRef rare = kiln_vector_add_block(v, "redo");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(usual));
    LLVMPositionBuilderAtEnd(builder, usual);
    kiln_set_metadata(job, LLVMBuildCondBr(builder, none, join, rare), "prof",
                      KILN_VALUES(kiln_md_string(job, "branch_weights"), kiln_int(job, 32, USUAL_WEIGHT),
                                  kiln_int(job, 32, 1)));

    LLVMPositionBuilderAtEnd(builder, rare);
    LLVMValueRef mask = kiln_vector_join(v, masks); /* a number with all its bits set is a NaN */
    LLVMValueRef marked =
        LLVMBuildOr(builder, LLVMBuildBitCast(builder, result, LLVMTypeOf(mask), ""), mask, "");
    LLVMValueRef redone = build_redo(v, call, marked, args);
    LLVMBuildBr(builder, join);

    kiln_build_before(job, call);
    LLVMValueRef phi = LLVMBuildPhi(builder, type, "");
    LLVMAddIncoming(phi, (LLVMValueRef[]){result, redone}, (LLVMBasicBlockRef[]){usual, rare}, 2);
    return phi;
}

/* ---- Calls ---- */

static void inline_call(struct vectoriser *v, LLVMValueRef call) {
    struct kiln_job *job = v->job;
    unsigned count = registers_of(job, call);
    v->level = kiln_host_level(job, level_of(job, kiln_callee(call)));
    v->width = LLVMGetVectorSize(LLVMTypeOf(call)) / count;
    kiln_build_before(job, call);
    /* A lane may hold poison, and there is a branch on all of them. */
    struct kiln_values args = kiln_arguments(job, call);
    for (size_t i = 0; i < args.len; i++)
        args.at[i] = LLVMBuildFreeze(v->builder, args.at[i], "");
    struct piece *pieces = kiln_new(job->arena, struct piece, count);
    LLVMValueRef result =
        kiln_vector_join(v, widen_function(v, pieces, count, from_library(job, "lane", call), args));
    kiln_replace_and_erase(call, pieces->refused ? redo_refused(v, call, pieces, result, args) : result);
}

/* The calls on the most registers come first, as those of the wide steps run most often. */
static void inline_calls_in(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values calls = {0};
    size_t growth[KILN_MOST_MATH_REGISTERS + 1] = {0}; /* from the calls on that many registers or more */
    kiln_each_instruction(inst, fn) {
        if (!kiln_callee(inst) || !tag_of(kiln_callee(inst), KILN_TAG_MATH))
            continue;
        kiln_push(job->arena, &calls, inst);
        size_t length = kiln_instructions(job, from_library(job, "lane", inst)).len;
        for (unsigned registers = registers_of(job, inst), i = 1; i <= registers; i++)
            growth[i] += registers * length;
    }
    struct vectoriser v = {.job = job, .builder = job->builder, .fn = fn};
    kiln_each(call, calls)
        if (growth[registers_of(job, call)] <= MAX_GROWTH)
            inline_call(&v, call);
    /* The sine and the cosine of one angle have most of their work in common. */
    if (calls.len)
        kiln_shim_run_on_function(fn, "early-cse,adce");
}

/* Its body starts as a call of itself. */
static void define(struct kiln_job *job, LLVMValueRef fn) {
    LLVMValueRef params[2];
    LLVMGetParams(fn, params);
    LLVMSetLinkage(fn, LLVMInternalLinkage);
    kiln_host_set_level(job, fn, level_of(job, fn));
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, fn, ""));
    LLVMValueRef call =
        LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(fn), fn, params, LLVMCountParams(fn), "");
    LLVMBuildRet(job->builder, call);
    inline_call(&(struct vectoriser){.job = job, .builder = job->builder, .fn = fn}, call);
    kiln_shim_run_on_function(fn, "adce");
}

static void declare(struct kiln_job *job, const char *name, LLVMTypeRef result, LLVMTypeRef *params,
                    size_t count) {
    if (!LLVMGetNamedFunction(job->module, name))
        LLVMAddFunction(job->module, name, LLVMFunctionType(result, params, count, false));
}

/* Not every function has a second one for refused lanes. Its declaration then stays unused. */
static void link_scalar_functions(struct kiln_job *job, struct kiln_values functions) {
    kiln_each(fn, functions) {
        LLVMTypeRef real = LLVMGetElementType(LLVMTypeOf(LLVMGetParam(fn, 0)));
        declare(job, library_name(job, "lane", fn), real, (LLVMTypeRef[]){real, real}, LLVMCountParams(fn));
        declare(job, library_name(job, "redo", fn), LLVMVoidTypeInContext(job->context),
                KILN_TYPES(kiln_pointer_type(job), kiln_int_type(job, 64)));
    }
    struct kiln_text bitcode = kiln_library_for_cpu(job, job->target->library);
    kiln_link_library(job, bitcode.at, bitcode.len, false);
}

bool kiln_host_inline_math(struct kiln_job *job) {
    struct kiln_values wanted = {0};
    kiln_each_function(fn, job->module)
        if (LLVMIsDeclaration(fn) && tag_of(fn, KILN_TAG_MATH))
            kiln_push(job->arena, &wanted, fn);
    if (!wanted.len)
        return false;
    link_scalar_functions(job, wanted);
    struct kiln_values functions = kiln_functions(job);
    kiln_each(fn, functions)
        inline_calls_in(job, fn);
    kiln_each(fn, wanted)
        if (LLVMGetFirstUse(fn))
            define(job, fn);
    kiln_run_llvm(job, "globaldce");
    return true;
}
