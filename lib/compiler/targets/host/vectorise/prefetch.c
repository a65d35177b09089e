/* Fetches the memory that a group or a turn soon to come will use. The processor cannot do that by itself for the
 * short rows of a tile, or a walk down a column. Where memory is used in order it can, and these hints would only throw
 * it off.
 *
 *   load in[16 * group_x + tx]   ->   prefetch in[16 * group_x + tx] + 16 * 2
 */
#include "ir/inspect.h"
#include "targets/host/vectorise/access.h"

enum { TURNS_AHEAD = 4, MAX_VISITS = 48 };

/* Of how much more a value is then, as an i64, or NULL. It is only a guess: whatever is not a sum or a product is taken
 * to stay as it is. */
struct search {
    struct vectoriser *v;
    const struct flow_node *loop; /* whose later turn is meant; NULL for a later group */
    unsigned visits;
    bool moves, has_lead;
};

static LLVMValueRef build_growth(struct search *s, LLVMValueRef value);

static LLVMValueRef build_sum(struct vectoriser *v, LLVMValueRef a, LLVMValueRef b) {
    return a && b ? LLVMBuildAdd(v->builder, a, b, "") : a ? a : b;
}

static LLVMValueRef build_scaled(struct vectoriser *v, LLVMValueRef growth, LLVMOpcode opcode,
                                 LLVMValueRef factor) {
    if (!growth || !kiln_is_uniform(v->flow, factor))
        return NULL;
    factor = LLVMBuildIntCast2(v->builder, kiln_vector_base(v, factor), LLVMTypeOf(growth), true, "");
    return LLVMBuildBinOp(v->builder, opcode, growth, factor, "");
}

static LLVMValueRef build_address_growth(struct search *s, LLVMValueRef gep) {
    struct vectoriser *v = s->v;
    LLVMValueRef sum = build_growth(s, LLVMGetOperand(gep, 0));
    struct gep_terms terms = kiln_gep_terms(v->job, gep);
    kiln_each(term, terms.variable)
        sum = build_sum(
            v, sum, build_scaled(v, build_growth(s, term.index), LLVMMul, kiln_int(v->job, 64, term.scale)));
    return sum;
}

static LLVMValueRef build_by_turns(struct search *s, LLVMValueRef value) {
    if (!LLVMIsAPHINode(value) || LLVMGetInstructionParent(value) != s->loop->block)
        return NULL;
    for (unsigned i = 0; i < LLVMCountIncoming(value); i++) {
        LLVMValueRef next = LLVMGetIncomingValue(value, i);
        if (kiln_opcode(next) != LLVMAdd || LLVMGetOperand(next, 0) != value)
            continue;
        LLVMValueRef step = LLVMGetOperand(next, 1);
        s->moves = !LLVMIsAInstruction(step) ||
                   kiln_flow_node(s->v->flow, LLVMGetInstructionParent(step))->position < s->loop->position;
        return s->moves ? build_scaled(s->v, kiln_int(s->v->job, 64, TURNS_AHEAD), LLVMMul, step) : NULL;
    }
    return NULL;
}

static LLVMValueRef build_by_groups(struct search *s, LLVMValueRef value) {
    struct vectoriser *v = s->v;
    LLVMValueRef lead = LLVMIsAPHINode(value) ? LLVMGetPreviousInstruction(value) : NULL;
    if (lead && kiln_metadata(v->job, lead, KILN_LEAD_OF_NEXT)) {
        s->has_lead = true;
        return kiln_vector_base(v, lead);
    }
    bool is_item = value == LLVMGetParam(v->flow->fn, STEP_GLOBAL_X);
    if (!is_item && !KILN_READS_MEMBER(v->job, value, id[0]))
        return NULL;
    s->moves = true;
    LLVMValueRef ahead = kiln_int(v->job, 64, v->groups_ahead);
    return is_item ? LLVMBuildMul(v->builder, kiln_host_build_answer(v->job, v->fn, QUERY_LOCAL_SIZE, 0),
                                  ahead, "")
                   : ahead;
}

static LLVMValueRef build_growth(struct search *s, LLVMValueRef value) {
    if (!kiln_is_harmless(value))
        return s->loop ? build_by_turns(s, value) : build_by_groups(s, value);
    if (++s->visits > MAX_VISITS)
        return NULL;
    if (LLVMIsAGetElementPtrInst(value))
        return build_address_growth(s, value);
    LLVMOpcode opcode = kiln_is_addition(value) ? LLVMAdd : kiln_opcode(value);
    if (LLVMIsACastInst(value) || opcode == LLVMSub)
        return build_growth(s, LLVMGetOperand(value, 0));
    if (opcode != LLVMAdd && opcode != LLVMMul && opcode != LLVMShl)
        return NULL;
    LLVMValueRef a = LLVMGetOperand(value, 0), b = LLVMGetOperand(value, 1);
    LLVMValueRef of_a = build_growth(s, a), of_b = opcode == LLVMShl ? NULL : build_growth(s, b);
    if (opcode == LLVMAdd)
        return build_sum(s->v, of_a, of_b);
    return of_a ? build_scaled(s->v, of_a, opcode, b) : build_scaled(s->v, of_b, opcode, a);
}

/* The origin moves, so that the hint shares its index with the access. */
static LLVMValueRef build_later(struct vectoriser *v, LLVMValueRef pointer, LLVMValueRef growth) {
    if (!LLVMIsAGetElementPtrInst(pointer) || kiln_shape_of(v->flow, pointer).measured)
        return kiln_build_byte_gep(v->job, kiln_vector_base(v, pointer), growth);
    LLVMValueRef start = build_later(v, LLVMGetOperand(pointer, 0), growth),
                 copy = kiln_vector_copy_with_bases(v, pointer);
    LLVMSetOperand(copy, 0, start);
    LLVMGEPSetNoWrapFlags(copy, 0);
    return copy;
}

/* The outermost loop around the load, if it gathers. Its turns are then too long for the processor to run far ahead, and
 * the hints cost little beside them. */
static const struct flow_node *find_slow_loop(const struct flow *flow, LLVMValueRef load) {
    const struct flow_node *loop = kiln_flow_node(flow, LLVMGetInstructionParent(load))->loop;
    if (!loop || loop->loop)
        return NULL;
    for (unsigned position = loop->first_child->position; position < loop->first_child->end; position++)
        kiln_each_in_block(inst, flow->nodes.at[position]->block)
            if (LLVMIsALoadInst(inst) && !shape_has_stride(kiln_shape_of(flow, kiln_address_of(inst))))
                return loop;
    return NULL;
}

static void build_hints(struct vectoriser *v, const struct access *access, LLVMValueRef growth) {
    struct kiln_job *job = v->job;
    LLVMValueRef start = build_later(v, access->pointer, growth);
    LLVMValueRef to_read = kiln_int(job, 32, 0), to_keep = kiln_int(job, 32, 3), data = kiln_int(job, 32, 1);
    /* A store's last byte too: a tile's row may straddle two lines, and the next group may not be beside it. */
    int64_t bytes = access->shape.stride * v->width,
            end = bytes + (access->value && bytes <= KILN_CACHE_LINE ? KILN_CACHE_LINE : 0);
    for (int64_t offset = 0; offset < end; offset += KILN_CACHE_LINE) {
        LLVMValueRef at = kiln_int(job, 64, offset < bytes ? offset : bytes - 1);
        LLVMValueRef address = kiln_build_byte_gep(job, start, at);
        kiln_build_intrinsic(job, "llvm.prefetch", KILN_TYPES(LLVMTypeOf(address)),
                             KILN_VALUES(address, to_read, to_keep, data));
    }
}

void kiln_vector_prefetch(struct vectoriser *v, const struct access *access) {
    if (access->shape.stride <= 0 || access->shape.stride > KILN_CACHE_LINE || access->in_scratch)
        return;
    struct search s = {
        .v = v, .loop = v->groups_ahead || access->value ? NULL : find_slow_loop(v->flow, access->inst)};
    LLVMValueRef growth = s.loop || v->groups_ahead ? build_growth(&s, access->pointer) : NULL;
    if (!growth || !s.moves || (s.loop && LLVMIsAConstant(growth)) ||
        kiln_metadata(v->job, access->inst, KILN_LANES_MISSING))
        return;
    if (!s.has_lead) {
        build_hints(v, access, growth);
        return;
    }
    /* A group of one gang reads in order. */
    LLVMValueRef size = kiln_host_build_answer(v->job, v->fn, QUERY_LOCAL_SIZE, 0);
    struct fork fork =
        kiln_fork_begin(v, LLVMBuildICmp(v->builder, LLVMIntULE, size, kiln_int(v->job, 64, v->width), ""));
    kiln_fork_otherwise(v, &fork, NULL);
    build_hints(v, access, growth);
    kiln_fork_end(v, &fork, NULL);
}
