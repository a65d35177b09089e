/* Loops that teams or threads divide. Clang counts each from 0 in steps of 1, and asks the runtime for a part.
 *   for_static_init(&last, &lower, &upper, &stride);  for (i = lower; i <= upper; i++)
 *     ->  kiln_omp_share(&last, &lower, &upper, &stride, ...);  for (i = lower; i <= upper; i += stride)
 */
#include <string.h>

#include "passes/openmp/kmpc.h"
#include "support/source_tags.h"

/* The operands of the three calls, and the schedules. */
enum { INIT_SCHEDULE = 2, INIT_LAST, INIT_LOWER, INIT_UPPER, INIT_STRIDE, INIT_STEP, INIT_CHUNK };
enum { DISPATCH_LOWER = 3, DISPATCH_UPPER, DISPATCH_STEP, DISPATCH_CHUNK };
enum { NEXT_LAST = 2, NEXT_LOWER, NEXT_UPPER, NEXT_STRIDE };
enum {
    STATIC = 34,
    DYNAMIC,
    GUIDED,
    RUN_TIME,
    AUTO,
    DISTRIBUTE_CHUNKED = 91,
    DISTRIBUTE = 92,
    WITHOUT_MODIFIERS = 0xffff
};
enum { DISPATCH_WORDS = 5 }; /* of struct dispatch in device/openmp.c */

static bool is_load_of(LLVMValueRef value, LLVMValueRef variable) {
    return LLVMIsALoadInst(value) && LLVMGetOperand(value, 0) == variable;
}

static bool loads_through(LLVMValueRef value, LLVMValueRef variable) {
    return is_load_of(LLVMIsACastInst(value) ? LLVMGetOperand(value, 0) : value, variable);
}

/* The store that starts a counter from the lower bound. */
static LLVMValueRef find_start(struct kiln_job *job, LLVMValueRef lower) {
    struct kiln_values loads = kiln_users(job, lower);
    kiln_each(load, loads)
        for (LLVMUseRef use = is_load_of(load, lower) ? LLVMGetFirstUse(load) : NULL; use;
             use = LLVMGetNextUse(use))
            if (LLVMIsAStoreInst(LLVMGetUser(use)) && LLVMIsAAllocaInst(LLVMGetOperand(LLVMGetUser(use), 1)))
                return LLVMGetUser(use);
    return NULL;
}

static void find_counter(struct kiln_job *job, struct shared_loop *loop) {
    LLVMValueRef start = find_start(job, loop->lower), step = NULL;
    LLVMValueRef counter = start ? LLVMGetOperand(start, 1) : NULL;
    struct kiln_values users = counter ? kiln_users(job, counter) : (struct kiln_values){0};
    size_t stores = 0;
    kiln_each(user, users) {
        stores += LLVMIsAStoreInst(user) != NULL;
        step = LLVMIsAStoreInst(user) && user != start ? user : step;
    }
    LLVMValueRef sum = stores == 2 ? LLVMGetOperand(step, 0) : NULL;
    if (!sum || kiln_opcode(sum) != LLVMAdd || !is_load_of(LLVMGetOperand(sum, 0), counter))
        return;
    if (loop->is_chunked && !is_load_of(LLVMGetOperand(sum, 1), loop->stride))
        return; /* it counts within a chunk */
    LLVMValueRef latch = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(step));
    LLVMValueRef test =
        LLVMGetNumSuccessors(latch) == 1 ? LLVMGetBasicBlockTerminator(LLVMGetSuccessor(latch, 0)) : NULL;
    if (!test || !kiln_is_conditional_branch(test) || !LLVMIsAICmpInst(LLVMGetCondition(test)) ||
        !loads_through(LLVMGetOperand(LLVMGetCondition(test), 0), counter))
        return;
    loop->counter = counter;
    loop->start = start;
    loop->step = step;
    loop->body = LLVMGetSuccessor(test, 0);
    loop->exit = LLVMGetSuccessor(test, 1);
}

/* Only the loop of `distribute parallel for` passes its lower bound to a body. */
static bool hands_on(struct kiln_job *job, LLVMValueRef lower) {
    struct kiln_values values = kiln_users(job, lower);
    kiln_each(value, values)
        for (LLVMUseRef use = LLVMIsAUnaryInstruction(value) ? LLVMGetFirstUse(value) : NULL; use;
             use = LLVMGetNextUse(use)) {
            if (LLVMIsACallInst(LLVMGetUser(use)))
                return true;
            if (LLVMIsACastInst(LLVMGetUser(use)))
                kiln_push(job->arena, &values, LLVMGetUser(use));
        }
    return false;
}

static struct shared_loop read_static(struct kiln_job *job, LLVMValueRef init) {
    int64_t schedule = 0;
    kiln_read_constant(LLVMGetOperand(init, INIT_SCHEDULE), &schedule);
    schedule &= WITHOUT_MODIFIERS;
    struct shared_loop loop = {
        .init = init,
        .last = LLVMGetOperand(init, INIT_LAST),
        .lower = LLVMGetOperand(init, INIT_LOWER),
        .upper = LLVMGetOperand(init, INIT_UPPER),
        .stride = LLVMGetOperand(init, INIT_STRIDE),
        .is_chunked = schedule != STATIC && schedule != DISTRIBUTE,
        .is_distribute = schedule == DISTRIBUTE || schedule == DISTRIBUTE_CHUNKED,
        .is_unsigned = kiln_ends_with(kiln_callee_name(init), "u"),
    };
    loop.hands_on = loop.is_distribute && hands_on(job, loop.lower);
    find_counter(job, &loop);
    return loop;
}

/* The call that asks for each chunk comes first after the start. */
static LLVMValueRef next_of(struct kiln_job *job, LLVMValueRef init) {
    struct kiln_blocks blocks = kiln_blocks_from(job, LLVMGetInstructionParent(init), NULL);
    kiln_each(block, blocks)
        kiln_each_in_block(inst, block)
            if (kiln_starts_with(kiln_callee_name(inst), "__kmpc_dispatch_next_"))
                return inst;
    return NULL;
}

struct shared_loops kiln_find_shared_loops(struct kiln_job *job, LLVMValueRef fn) {
    struct shared_loops loops = {0};
    kiln_each_instruction(inst, fn) {
        const char *name = kiln_callee_name(inst);
        if (kiln_starts_with(name, KMPC_STATIC_INIT))
            kiln_push(job->arena, &loops, read_static(job, inst));
        else if (kiln_starts_with(name, KMPC_DISPATCH_INIT))
            kiln_push(job->arena, &loops,
                      (struct shared_loop){inst, LLVMGetOperand(next_of(job, inst), NEXT_LAST),
                                           .is_dispatched = true, .is_chunked = true,
                                           .is_unsigned = kiln_ends_with(name, "u")});
    }
    return loops;
}

/* Clang writes the same call for `schedule(static)` as for no clause, so only the parser knows. */
bool kiln_needs_blocks(struct kiln_job *job, LLVMValueRef kernel, const struct shared_loop *loop) {
    if (loop->is_chunked)
        return false;
    const char *clauses = kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_SCHEDULES);
    unsigned line = kiln_directive_line(job, loop->init);
    return !loop->counter || !line || !clauses || !*clauses ||
           strstr(clauses,
                  kiln_format(job->arena, "%s:%u ", loop->is_distribute ? "teams" : "threads", line));
}

void kiln_stop_after_one_turn(struct kiln_job *job, const struct shared_loop *loop) {
    kiln_replace_terminator(job, LLVMGetInstructionParent(loop->step), loop->exit);
}

LLVMValueRef kiln_build_trip_count(struct kiln_job *job, const struct shared_loop *loop) {
    LLVMTypeRef type =
        LLVMTypeOf(LLVMGetOperand(loop->init, loop->is_dispatched ? DISPATCH_UPPER : INIT_CHUNK));
    LLVMValueRef upper = loop->is_dispatched ? LLVMGetOperand(loop->init, DISPATCH_UPPER)
                                             : LLVMBuildLoad2(job->builder, type, loop->upper, "");
    LLVMValueRef count = LLVMBuildAdd(job->builder, upper, LLVMConstInt(type, 1, false), "");
    if (!loop->is_unsigned)
        count =
            kiln_build_intrinsic(job, "llvm.smax", KILN_TYPES(type), KILN_VALUES(count, LLVMConstNull(type)));
    return kiln_build_resize(job, count, 64);
}

/* The code that ran each chunk then runs once, over the whole loop. */
static void make_static(struct kiln_job *job, LLVMValueRef init) {
    LLVMValueRef next = next_of(job, init), step = LLVMGetOperand(init, DISPATCH_STEP);
    LLVMBasicBlockRef asking = LLVMGetInstructionParent(next);
    LLVMValueRef test = LLVMGetBasicBlockTerminator(asking);
    struct kiln_values branches = kiln_users(job, LLVMBasicBlockAsValue(asking));
    kiln_each(branch, branches)
        if (LLVMGetInstructionParent(branch) != LLVMGetInstructionParent(init))
            LLVMSetSuccessor(branch, 0, LLVMGetSuccessor(test, 1));
    kiln_replace_terminator(job, asking, LLVMGetSuccessor(test, 0));

    kiln_build_before(job, init);
    for (int i = 0; i < 2; i++)
        if (!is_load_of(LLVMGetOperand(init, DISPATCH_LOWER + i), LLVMGetOperand(next, NEXT_LOWER + i)))
            LLVMBuildStore(job->builder, LLVMGetOperand(init, DISPATCH_LOWER + i),
                           LLVMGetOperand(next, NEXT_LOWER + i));
    kiln_build_action(
        job, kiln_format(job->arena, KMPC_STATIC_INIT "%s", strrchr(kiln_callee_name(init), '_') + 1),
        KILN_VALUES(LLVMGetOperand(init, 0), LLVMGetOperand(init, 1), kiln_int(job, 32, STATIC),
                    LLVMGetOperand(next, NEXT_LAST), LLVMGetOperand(next, NEXT_LOWER),
                    LLVMGetOperand(next, NEXT_UPPER), LLVMGetOperand(next, NEXT_STRIDE), step, step));
    kiln_replace_and_erase(next, LLVMConstNull(LLVMTypeOf(next)));
    LLVMInstructionEraseFromParent(init);
}

void kiln_make_loops_static(struct kiln_job *job, LLVMValueRef fn, bool any_chunk) {
    struct kiln_values inits = kiln_calls_in(job, fn, KMPC_DISPATCH_INIT);
    kiln_each(init, inits) {
        int64_t schedule = 0, chunk = 0;
        kiln_read_constant(LLVMGetOperand(init, INIT_SCHEDULE), &schedule);
        kiln_read_constant(LLVMGetOperand(init, DISPATCH_CHUNK), &chunk);
        schedule &= WITHOUT_MODIFIERS;
        if (schedule >= DYNAMIC && schedule <= AUTO && (any_chunk || (chunk == 1 && schedule != RUN_TIME)))
            make_static(job, init);
    }
}

/* ---- Dividing ---- */

/* Such as kiln_omp_share_4u, after clang's name for the counter's type. */
static const char *for_counter(struct kiln_job *job, const struct shared_loop *loop, const char *name) {
    return kiln_format(job->arena, OWN_PREFIX "%s%s", name, strrchr(kiln_callee_name(loop->init), '_'));
}

/* The number of this sharer, and their count. */
static void build_place(struct kiln_job *job, enum sharers sharers, LLVMValueRef place[2]) {
    static const char *const names[][2] = {[AMONG_TEAMS] = {"omp_get_team_num", "omp_get_num_teams"},
                                           [AMONG_THREADS] = {"omp_get_thread_num", "omp_get_num_threads"},
                                           [AMONG_ITEMS] = {"kiln_global_id", "kiln_global_size"}};
    for (size_t i = 0; i < 2; i++)
        place[i] = sharers == AMONG_ITEMS ? kiln_build_id(job, names[sharers][i], 0, 32)
                                          : kiln_build_question(job, names[sharers][i]);
}

/* Chunks go to the sharers in turn. */
static void divide_dispatched(struct kiln_job *job, const struct shared_loop *loop, enum sharers sharers) {
    LLVMValueRef init = loop->init, next = next_of(job, init), place[2];
    LLVMValueRef state =
        kiln_add_local(job, kiln_function_of(init), LLVMArrayType2(kiln_int_type(job, 64), DISPATCH_WORDS));
    kiln_build_before(job, init);
    build_place(job, sharers, place);
    kiln_build_action(job, for_counter(job, loop, "dispatch"),
                      KILN_VALUES(state, LLVMGetOperand(init, INIT_SCHEDULE),
                                  LLVMGetOperand(init, DISPATCH_LOWER), LLVMGetOperand(init, DISPATCH_UPPER),
                                  LLVMGetOperand(init, DISPATCH_CHUNK), place[0], place[1]));
    kiln_build_before(job, next);
    kiln_replace_and_erase(next, kiln_build_call(job, for_counter(job, loop, "next"), LLVMTypeOf(next),
                                                 KILN_VALUES(state, LLVMGetOperand(next, NEXT_LAST),
                                                             LLVMGetOperand(next, NEXT_LOWER),
                                                             LLVMGetOperand(next, NEXT_UPPER))));
}

static LLVMValueRef build_smaller(struct kiln_job *job, LLVMValueRef a, LLVMValueRef b) {
    return kiln_build_intrinsic(job, "llvm.umin", KILN_TYPES(LLVMTypeOf(a)), KILN_VALUES(a, b));
}

/* Short turns would change who runs the last iteration. */
static bool may_end_turns_with_rows(const struct shared_loop *loop) {
    kiln_each_use(use, loop->last)
        if (LLVMIsALoadInst(LLVMGetUser(use)))
            return false;
    return !loop->is_chunked && kiln_count_divisions(loop->counter);
}

/* All the sharers of a block take the same turns, which is what a vector of them does best. No step can wrap.
 *   for (turn = lower;; turn += stride) { if (lane <= upper - turn) body(turn + lane); if (upper - turn < stride) break; }
 */
static void take_turns(struct kiln_job *job, const struct shared_loop *loop, LLVMValueRef lane,
                       bool in_rows) {
    LLVMBuilderRef builder = job->builder;
    LLVMTypeRef type = LLVMGetAllocatedType(loop->counter);
    LLVMValueRef turn = kiln_add_local(job, kiln_function_of(loop->init), type);
    LLVMBasicBlockRef latch = kiln_shim_split_block(loop->step, "omp.latch");
    LLVMValueRef sum = LLVMGetOperand(loop->step, 0);
    kiln_build_before(job, loop->start);
    LLVMBuildStore(builder, LLVMGetOperand(loop->start, 0), turn);

    LLVMValueRef first = LLVMGetFirstInstruction(loop->body);
    LLVMBasicBlockRef inside = kiln_shim_split_block(first, "omp.inside");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(loop->body));
    kiln_build_before(job, first);
    LLVMPositionBuilderAtEnd(builder, loop->body);
    LLVMValueRef base = LLVMBuildLoad2(builder, type, turn, "turn");
    LLVMValueRef left = LLVMBuildSub(builder, LLVMBuildLoad2(builder, type, loop->upper, ""), base, "left");
    LLVMValueRef room = in_rows ? kiln_build_row_mark(job, base, lane) : NULL;
    LLVMValueRef most = room ? build_smaller(job, left, room) : left;
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULE, lane, most, ""), inside, latch);
    kiln_build_before(job, first);
    LLVMBuildStore(builder, (loop->is_unsigned ? LLVMBuildNUWAdd : LLVMBuildNSWAdd)(builder, base, lane, ""),
                   loop->counter);

    LLVMValueRef onward = LLVMGetBasicBlockTerminator(latch);
    kiln_build_before(job, onward);
    LLVMValueRef stride = LLVMBuildLoad2(builder, type, loop->stride, "stride");
    LLVMValueRef one = LLVMConstInt(type, 1, false);
    if (room)
        stride =
            LLVMBuildAdd(builder, build_smaller(job, LLVMBuildSub(builder, stride, one, ""), room), one, "");
    LLVMBuildStore(builder, LLVMBuildAdd(builder, base, stride, ""), turn);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntUGE, left, stride, ""), loop->body, loop->exit);
    LLVMInstructionEraseFromParent(onward);
    LLVMInstructionEraseFromParent(loop->step);
    LLVMInstructionEraseFromParent(sum);
}

/* A step past the last chunk stops at the limit of the counter's type. */
static void saturate_steps(struct kiln_job *job, const struct shared_loop *loop) {
    struct kiln_values loads = kiln_users(job, loop->stride);
    kiln_each(load, loads) {
        struct kiln_values sums = LLVMIsALoadInst(load) ? kiln_users(job, load) : (struct kiln_values){0};
        kiln_each(sum, sums) {
            if (kiln_opcode(sum) != LLVMAdd)
                continue;
            kiln_build_before(job, sum);
            kiln_replace_and_erase(
                sum, kiln_build_intrinsic(job, loop->is_unsigned ? "llvm.uadd.sat" : "llvm.sadd.sat",
                                          KILN_TYPES(LLVMTypeOf(sum)),
                                          KILN_VALUES(LLVMGetOperand(sum, 0), LLVMGetOperand(sum, 1))));
        }
    }
}

static void divide_static(struct kiln_job *job, const struct shared_loop *loop, enum sharers sharers,
                          bool interleave) {
    /* A loop that has chunks and a single counter is a combined one whose chunks are single iterations. */
    interleave = loop->counter && !loop->hands_on && (interleave || loop->is_chunked);
    LLVMValueRef place[2];
    kiln_build_before(job, loop->init);
    build_place(job, sharers, place);
    struct kiln_values args = {0};
    for (int i = INIT_LAST; i <= INIT_STRIDE; i++)
        kiln_push(job->arena, &args, LLVMGetOperand(loop->init, i));
    kiln_push(job->arena, &args, place[0]);
    kiln_push(job->arena, &args, place[1]);
    if (loop->is_chunked && !interleave)
        kiln_push(job->arena, &args, LLVMGetOperand(loop->init, INIT_CHUNK));
    const char *name = !interleave                                   ? (loop->is_chunked ? "chunks" : "block")
                       : sharers == AMONG_ITEMS && !loop->is_chunked ? "spread"
                                                                     : "interleave";
    LLVMTypeRef result =
        interleave ? LLVMGetAllocatedType(loop->counter) : LLVMVoidTypeInContext(job->context);
    LLVMValueRef lane = kiln_build_call(job, for_counter(job, loop, name), result, args.at, args.len);
    if (interleave)
        take_turns(job, loop, lane, sharers == AMONG_ITEMS && may_end_turns_with_rows(loop));
    else if (loop->hands_on && loop->counter)
        kiln_stop_after_one_turn(job, loop);
    else
        saturate_steps(job, loop);
}

void kiln_divide_loop(struct kiln_job *job, struct shared_loop loop, enum sharers sharers, bool interleave) {
    if (loop.is_dispatched)
        divide_dispatched(job, &loop, sharers);
    else
        divide_static(job, &loop, sharers, interleave);
    LLVMInstructionEraseFromParent(loop.init);
}
