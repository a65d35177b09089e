/* Walks back from each access to where its address was loaded from, through offsets, phis, direct calls and locals.
 * It does not tell the callers of a function apart. */
#include "analysis/followed_pointers.h"

#include <string.h>

#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/kernel.h"

enum { WORD = sizeof(void *), MOST_FACTS = 32, LONGEST_CYCLE = 32 };

enum claim {
    IS_FOLLOWED,    /* the value is the address of an access */
    HOLDS_FOLLOWED, /* such a value is read at these offsets from it */
    IS_WRITTEN,     /* something that may be a pointer is written at these offsets from it */
    CLAIM_COUNT
};

struct fact {
    enum claim claim;
    LLVMValueRef value;
    struct kiln_offsets offsets;
    int64_t size;
    LLVMValueRef writer;      /* NULL if unknown */
    const struct fact *cause; /* the fact with the same claim that led to it */
    const struct fact *next;  /* with the same claim and value */
    unsigned rank;            /* how many there are of those */
};

struct walk {
    struct kiln_job *job;
    LLVMValueRef kernel;
    struct kiln_map reached, facts[CLAIM_COUNT];
    struct KILN_LIST(const struct fact *) work;
    struct kiln_followed_places places;
};

static bool is_holder(const struct walk *walk, LLVMValueRef value) {
    return LLVMIsAGlobalVariable(value) || LLVMIsAAllocaInst(value) ||
           (LLVMIsAArgument(value) && LLVMGetParamParent(value) == walk->kernel);
}

static bool goes_round(const struct fact *fact) {
    const struct fact *cause = fact->cause;
    for (int steps = 0; cause && steps < LONGEST_CYCLE; steps++, cause = cause->cause)
        if (cause->value == fact->value)
            return memcmp(&cause->offsets, &fact->offsets, sizeof fact->offsets) != 0;
    return false;
}

static void add(struct walk *walk, struct fact fact) {
    if (LLVMIsAConstant(fact.value) && !kiln_opcode(fact.value) && !LLVMIsAGlobalVariable(fact.value))
        return;
    struct kiln_map *facts = &walk->facts[fact.claim];
    fact.next = kiln_map_get(facts, fact.value);
    fact.rank = fact.next ? fact.next->rank + 1 : 1;
    bool is_end = is_holder(walk, fact.value);
    if (!is_end && (fact.rank > MOST_FACTS || goes_round(&fact))) {
        if (fact.claim != IS_WRITTEN)
            return;
        fact.offsets = kiln_any_offset();
        fact.writer = NULL;
    }
    /* Nothing comes of a write to a holder, so a long list of those need not be searched. */
    for (const struct fact *old = is_end && fact.claim == IS_WRITTEN ? NULL : fact.next; old; old = old->next)
        if (old->writer == fact.writer && memcmp(&old->offsets, &fact.offsets, sizeof fact.offsets) == 0)
            return;
    struct fact *kept = kiln_new(walk->job->arena, struct fact, 1);
    *kept = fact;
    kiln_map_put(walk->job->arena, facts, fact.value, kept);
    kiln_push(walk->job->arena, &walk->work, kept);
}

static void add_first(struct walk *walk, enum claim claim, LLVMValueRef value, struct kiln_offsets offsets) {
    add(walk, (struct fact){claim, value, offsets, .size = WORD});
}

static void add_followed(struct walk *walk, LLVMValueRef value) {
    add_first(walk, IS_FOLLOWED, value, kiln_exact_offset(0));
}

static void pass_to(struct walk *walk, const struct fact *fact, LLVMValueRef source) {
    add(walk, (struct fact){fact->claim, source, fact->offsets, fact->size, fact->writer, .cause = fact});
}

static void pass_to_callers(struct walk *walk, const struct fact *fact) {
    LLVMValueRef fn = LLVMGetParamParent(fact->value);
    unsigned index = kiln_param_index(fact->value);
    kiln_each_use(use, fn) {
        LLVMValueRef call = LLVMGetUser(use);
        if (LLVMIsACallInst(call) && kiln_callee(call) == fn && index < LLVMGetNumArgOperands(call) &&
            kiln_map_get(&walk->reached, kiln_function_of(call)))
            pass_to(walk, fact, LLVMGetOperand(call, index));
    }
}

static void pass_to_returns(struct walk *walk, const struct fact *fact, LLVMValueRef fn) {
    kiln_each_block(block, fn) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
        if (LLVMIsAReturnInst(last) && LLVMGetNumOperands(last))
            pass_to(walk, fact, LLVMGetOperand(last, 0));
    }
}

static bool overwrites(const struct fact *write, const struct fact *read) {
    return kiln_may_overlap(write->offsets, write->size, read->offsets, WORD);
}

/* A list of values that a loop goes through, such as a format's, has some that are followed and some not. */
static bool is_of_one_place(const struct fact *read) {
    const struct fact *cause = read;
    while (cause && !LLVMIsAPHINode(cause->value))
        cause = cause->cause;
    return !cause && !read->offsets.stride;
}

/* A local holds what was stored there or, if nothing was, what was copied there. */
static void pass_to_writers(struct walk *walk, const struct fact *read, const struct fact *writes) {
    bool is_stored = false;
    for (const struct fact *write = writes; write; write = write->next) {
        if (!overwrites(write, read) || (write->writer && !LLVMIsAStoreInst(write->writer)))
            continue;
        is_stored = true;
        if (write->writer && !write->offsets.stride && kiln_is_pointer(LLVMGetOperand(write->writer, 0)))
            add_followed(walk, LLVMGetOperand(write->writer, 0));
    }
    for (const struct fact *write = writes; write && !is_stored; write = write->next)
        if (overwrites(write, read) && !write->offsets.stride && LLVMIsAMemCpyInst(write->writer))
            add(walk, (struct fact){HOLDS_FOLLOWED, LLVMGetOperand(write->writer, 1),
                                    kiln_add_offsets(read->offsets, kiln_negate_offsets(write->offsets)),
                                    .cause = read});
}

static void reach_holder(struct walk *walk, const struct fact *read) {
    const struct fact *write = kiln_map_get(&walk->facts[IS_WRITTEN], read->value);
    if (LLVMIsAAllocaInst(read->value)) {
        if (is_of_one_place(read))
            pass_to_writers(walk, read, write);
        return;
    }
    while (write && !overwrites(write, read))
        write = write->next;
    if (!write)
        kiln_push(walk->job->arena, &walk->places, (struct kiln_followed_place){read->value, read->offsets});
}

static void pass_back(struct walk *walk, const struct fact *fact) {
    LLVMValueRef value = fact->value;
    struct fact moved = {fact->claim, NULL, fact->offsets, fact->size, fact->writer, .cause = fact};
    switch (kiln_opcode(value)) {
    case LLVMGetElementPtr:
        moved.value = LLVMGetOperand(value, 0);
        if (fact->claim != IS_FOLLOWED)
            moved.offsets = kiln_add_offsets(fact->offsets, kiln_offsets_of_gep(walk->job, value));
        add(walk, moved);
        break;
    case LLVMFreeze:
    case LLVMIntToPtr:
    case LLVMPtrToInt:
        pass_to(walk, fact, LLVMGetOperand(value, 0));
        break;
    case LLVMSelect:
    case LLVMPHI:
        for (int i = kiln_opcode(value) == LLVMSelect; i < LLVMGetNumOperands(value); i++)
            pass_to(walk, fact, LLVMGetOperand(value, i));
        break;
    case LLVMCall:
        if (kiln_callee(value))
            pass_to_returns(walk, fact, kiln_callee(value));
        break;
    case LLVMLoad:
        if (fact->claim == IS_FOLLOWED && kiln_bits_of(value) == 8 * WORD)
            add_first(walk, HOLDS_FOLLOWED, LLVMGetOperand(value, 0), kiln_exact_offset(0));
        break;
    default:
        if (LLVMIsAArgument(value))
            pass_to_callers(walk, fact);
    }
}

/* As in `cursor++`, which leaves a pointer into the same object. */
static bool only_moves_pointer(LLVMValueRef inst) {
    LLVMValueRef old =
        LLVMIsAStoreInst(inst) ? LLVMIsALoadInst(kiln_origin_of(LLVMGetOperand(inst, 0))) : NULL;
    return old && kiln_address_of(old) == kiln_address_of(inst);
}

static void note_write(struct walk *walk, LLVMValueRef inst) {
    int64_t size = KILN_FAR;
    if (!LLVMIsAMemIntrinsic(inst))
        size = kiln_float_bits(kiln_scalar_type(kiln_access_type(inst)))
                   ? 0
                   : (int64_t)kiln_size_of(walk->job, kiln_access_type(inst));
    else if (!kiln_read_constant(LLVMGetOperand(inst, 2), &size))
        size = KILN_FAR;
    if (size >= WORD && !only_moves_pointer(inst))
        add(walk, (struct fact){IS_WRITTEN, kiln_written_address(inst), kiln_exact_offset(0),
                                size < KILN_FAR ? size : KILN_FAR, .writer = inst});
}

static void note_access(struct walk *walk, LLVMValueRef inst) {
    if (kiln_address_of(inst))
        add_followed(walk, kiln_address_of(inst));
    if (LLVMIsAMemIntrinsic(inst))
        add_followed(walk, LLVMGetOperand(inst, 0));
    if (LLVMIsAMemCpyInst(inst) || LLVMIsAMemMoveInst(inst))
        add_followed(walk, LLVMGetOperand(inst, 1));
}

static void finish_work(struct walk *walk) {
    for (size_t i = 0; i < walk->work.len; i++) {
        const struct fact *fact = walk->work.at[i];
        if (!is_holder(walk, fact->value))
            pass_back(walk, fact);
        else if (fact->claim == HOLDS_FOLLOWED)
            reach_holder(walk, fact);
    }
    walk->work.len = 0;
}

struct kiln_followed_places kiln_find_followed_pointers(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_values reached =
                           kiln_reached_until(job, (struct kiln_values){&kernel, 1, 1}, kiln_is_variable),
                       instructions = {0};
    struct walk walk = {job, kernel, .reached = kiln_set_of(job, reached)};
    kiln_each(fn, reached)
        if (LLVMIsAFunction(fn))
            kiln_each_instruction(inst, fn)
                kiln_push(job->arena, &instructions, inst);
    kiln_each(inst, instructions)
        if (kiln_written_address(inst))
            note_write(&walk, inst);
    finish_work(&walk);
    kiln_each(inst, instructions)
        note_access(&walk, inst);
    finish_work(&walk);
    return walk.places;
}
