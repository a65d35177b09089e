/* Find where a region reads the pointers that it may follow, to any depth. Each such load is a node, as is each
 * argument, and a step says at what offsets from one node another is read.
 * Needs: locals in SSA form.  Leaves: the module as it was.
 *   a->next->v[i] = 5  ->  {from a, offset 8, to next}, {from next, offset 24}
 *
 * The runtime attaches the strays that the steps find. A pointer is left out if the region may replace it first.
 */
#include <string.h>

#include "analysis/offsets.h"
#include "analysis/variable_list.h"
#include "ir/address.h"
#include "passes/openmp/kmpc.h"

/* A value that is reached with more sets of offsets than that is taken to move in a loop. */
enum { WORD = sizeof(void *), MOST_SETS = 8 };

struct place {
    LLVMValueRef value;
    struct kiln_offsets offsets;
};
struct places KILN_LIST(struct place);

/* A store or copy that may put a pointer there. */
struct write {
    LLVMValueRef inst;
    struct place place;
    int64_t size;
};

struct survey {
    struct kiln_job *job;
    LLVMValueRef kernel;
    struct kiln_map reached;
    struct KILN_LIST(struct write) writes;
    struct places read; /* by the steps */
    struct kiln_values nodes;
    struct kiln_map numbers; /* one more than the place in `nodes` */
};

/* From one value back to those that it is an offset from. */
struct trace {
    struct survey *survey;
    struct kiln_map seen; /* struct places */
    struct places work, origins;
};

/* ---- Origins ---- */

static void reach(struct trace *trace, LLVMValueRef value, struct kiln_offsets offsets) {
    struct kiln_arena *arena = trace->survey->job->arena;
    struct places *seen = kiln_map_get(&trace->seen, value);
    if (!seen)
        kiln_map_put(arena, &trace->seen, value, seen = kiln_new(arena, struct places, 1));
    kiln_each(old, *seen)
        if (memcmp(&old.offsets, &offsets, sizeof offsets) == 0)
            return;
    if (seen->len < MOST_SETS)
        kiln_push(arena, seen, (struct place){value, offsets});
    else if (!kiln_widen_offsets(&seen->at[MOST_SETS - 1].offsets, offsets))
        return;
    kiln_push(arena, &trace->work, seen->at[seen->len - 1]);
}

static void reach_callers(struct trace *trace, struct place place) {
    LLVMValueRef fn = LLVMGetParamParent(place.value);
    unsigned index = kiln_param_index(place.value);
    kiln_each_use(use, fn) {
        LLVMValueRef call = LLVMGetUser(use);
        if (kiln_callee(call) != fn || !kiln_map_get(&trace->survey->reached, kiln_function_of(call)))
            continue;
        if (index < LLVMGetNumArgOperands(call))
            reach(trace, LLVMGetOperand(call, index), place.offsets);
    }
}

static void reach_returns(struct trace *trace, LLVMValueRef fn, struct kiln_offsets offsets) {
    kiln_each_block(block, fn) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
        if (LLVMIsAReturnInst(last) && LLVMGetNumOperands(last))
            reach(trace, LLVMGetOperand(last, 0), offsets);
    }
}

/* A factor of the integer, as far as the instructions that give it tell. */
static int64_t factor_of(LLVMValueRef value) {
    LLVMOpcode opcode = kiln_opcode(value);
    int64_t number;
    if (kiln_is_extension(value))
        return factor_of(LLVMGetOperand(value, 0));
    if ((opcode != LLVMShl && opcode != LLVMAShr && opcode != LLVMLShr && opcode != LLVMMul &&
         opcode != LLVMAnd) ||
        !kiln_read_constant(LLVMGetOperand(value, 1), &number) || number <= 0 || number >= KILN_FAR)
        return 1;
    if (opcode == LLVMMul || opcode == LLVMAnd)
        return opcode == LLVMMul ? number : number & -number;
    int64_t power = number <= 32 ? (int64_t)1 << number : 1;
    if (opcode == LLVMShl)
        return power;
    int64_t factor = factor_of(LLVMGetOperand(value, 0));
    return number <= 32 && factor % power == 0 ? factor / power : 1;
}

/* LLVM may have folded the size of an element into an index that counts bytes. */
static struct kiln_offsets offsets_of(struct kiln_job *job, LLVMValueRef gep) {
    struct kiln_offsets offsets = kiln_offsets_of_gep(job, gep);
    if (offsets.stride == 1 && LLVMGetNumOperands(gep) == 2)
        offsets.stride = factor_of(LLVMGetOperand(gep, 1));
    return offsets;
}

static void go_back(struct trace *trace, struct place place) {
    struct kiln_job *job = trace->survey->job;
    LLVMValueRef value = place.value;
    switch (kiln_opcode(value)) {
    case LLVMGetElementPtr:
        reach(trace, LLVMGetOperand(value, 0), kiln_add_offsets(place.offsets, offsets_of(job, value)));
        break;
    case LLVMAddrSpaceCast:
    case LLVMFreeze:
    case LLVMIntToPtr:
    case LLVMPtrToInt:
        reach(trace, LLVMGetOperand(value, 0), place.offsets);
        break;
    case LLVMSelect:
    case LLVMPHI:
        for (int i = kiln_opcode(value) == LLVMSelect; i < LLVMGetNumOperands(value); i++)
            reach(trace, LLVMGetOperand(value, i), place.offsets);
        break;
    case LLVMCall:
        if (kiln_callee(value))
            reach_returns(trace, kiln_callee(value), place.offsets);
        break;
    default:
        if (LLVMIsAArgument(value) && LLVMGetParamParent(value) != trace->survey->kernel)
            reach_callers(trace, place);
        else if (LLVMIsAArgument(value) || LLVMIsAGlobalVariable(value) || LLVMIsAAllocaInst(value) ||
                 (LLVMIsALoadInst(value) && kiln_bits_of(value) == 8 * WORD))
            kiln_push(job->arena, &trace->origins, place);
    }
}

static void finish(struct trace *trace) {
    while (trace->work.len)
        go_back(trace, trace->work.at[--trace->work.len]);
}

/* The arguments, variables, locals and loads that the address may be an offset from. */
static struct places origins_of(struct survey *survey, LLVMValueRef address) {
    struct trace trace = {.survey = survey};
    reach(&trace, address, kiln_exact_offset(0));
    finish(&trace);
    return trace.origins;
}

/* ---- What the region writes itself ---- */

static bool may_be_pointer(LLVMValueRef value) {
    return LLVMGetTypeKind(kiln_scalar_type(LLVMTypeOf(value))) == LLVMPointerTypeKind ||
           (kiln_bits_of(value) == 8 * WORD && (LLVMIsALoadInst(value) || LLVMIsAPtrToIntInst(value)));
}

static bool is_copy(LLVMValueRef inst) {
    return LLVMIsAMemCpyInst(inst) || LLVMIsAMemMoveInst(inst);
}

/* As in `s->cursor++`, which leaves a pointer into the same object. */
static bool only_moves_pointer(LLVMValueRef store) {
    LLVMValueRef old = LLVMIsALoadInst(kiln_origin_of(LLVMGetOperand(store, 0)));
    return old && kiln_address_of(old) == kiln_address_of(store);
}

static int64_t bytes_copied(LLVMValueRef copy) {
    int64_t size;
    return kiln_read_constant(LLVMGetOperand(copy, 2), &size) && size <= KILN_FAR ? size : KILN_FAR;
}

static void note_write(struct survey *survey, LLVMValueRef inst) {
    int64_t size = 0;
    if (LLVMIsAStoreInst(inst) && may_be_pointer(LLVMGetOperand(inst, 0)) && !only_moves_pointer(inst))
        size = (int64_t)kiln_size_of(survey->job, kiln_access_type(inst));
    else if (is_copy(inst))
        size = bytes_copied(inst);
    struct places origins =
        size >= WORD ? origins_of(survey, kiln_written_address(inst)) : (struct places){0};
    kiln_each(origin, origins)
        kiln_push(survey->job->arena, &survey->writes, (struct write){inst, origin, size});
}

static bool overwrites(struct write write, struct place place) {
    return write.place.value == place.value &&
           kiln_may_overlap(write.place.offsets, write.size, place.offsets, WORD);
}

/* Any two loads may give the same pointer. */
static bool may_be_replaced(struct survey *survey, struct place place) {
    kiln_each(write, survey->writes) {
        if (LLVMIsALoadInst(write.place.value) && LLVMIsALoadInst(place.value))
            write.place.value = place.value;
        if (overwrites(write, place))
            return true;
    }
    return false;
}

static void reach_stored(struct trace *trace, struct place loaded) {
    struct places sources = origins_of(trace->survey, kiln_address_of(loaded.value));
    kiln_each(source, sources)
        kiln_each(write, trace->survey->writes)
            if (LLVMIsAStoreInst(write.inst) && overwrites(write, source))
                reach(trace, LLVMGetOperand(write.inst, 0), loaded.offsets);
}

static void reach_copied(struct trace *trace, struct place place) {
    kiln_each(write, trace->survey->writes)
        if (is_copy(write.inst) && overwrites(write, place) && !write.place.offsets.stride)
            reach(trace, LLVMGetOperand(write.inst, 1),
                  kiln_add_offsets(place.offsets, kiln_negate_offsets(write.place.offsets)));
}

/* As origins_of, but also through the memory where the region keeps a pointer, or a copy of what the address has. */
static struct places all_origins_of(struct survey *survey, LLVMValueRef address, bool reads_pointer) {
    struct trace trace = {.survey = survey};
    reach(&trace, address, kiln_exact_offset(0));
    for (size_t i = 0; finish(&trace), i < trace.origins.len; i++) {
        if (LLVMIsALoadInst(trace.origins.at[i].value))
            reach_stored(&trace, trace.origins.at[i]);
        if (reads_pointer)
            reach_copied(&trace, trace.origins.at[i]);
    }
    return trace.origins;
}

/* ---- Steps ---- */

static uint32_t node_of(struct survey *survey, LLVMValueRef value) {
    if (!kiln_map_get(&survey->numbers, value)) {
        kiln_push(survey->job->arena, &survey->nodes, value);
        kiln_map_put(survey->job->arena, &survey->numbers, value, (void *)(uintptr_t)survey->nodes.len);
    }
    return (uint32_t)(uintptr_t)kiln_map_get(&survey->numbers, value) - 1;
}

static void note_followed(struct survey *survey, LLVMValueRef address) {
    struct places origins = address ? all_origins_of(survey, address, false) : (struct places){0};
    kiln_each(origin, origins)
        if (LLVMIsALoadInst(origin.value))
            node_of(survey, origin.value);
}

/* False for a variable that the host has no copy of. */
static bool name_variable(struct kiln_job *job, LLVMValueRef variable, struct kiln_region_step *step) {
    const struct kiln_listed *entry = kiln_listed(job, variable);
    const char *symbol = entry ? entry->symbol : kiln_variable_tag(job, variable, TAG_HOSTS_COPY);
    if (!symbol || (entry && entry->is_twin))
        return false;
    step->symbol = kiln_format(job->arena, "%s", symbol);
    step->name = kiln_format(job->arena, "%s", kiln_source_name(job, variable));
    step->step.variable_size = entry ? entry->size : 0;
    return true;
}

static void add_step(struct survey *survey, struct kiln_region_steps *steps, struct place place,
                     uint32_t to) {
    struct kiln_offsets at = place.offsets;
    if (at.stride % WORD) /* nothing tells the pointers from what lies between them */
        at = kiln_exact_offset(at.anchor);
    struct kiln_region_step step = {
        .step = {KILN_OMP_NO_NODE, to, at.anchor, at.stride, at.low, .high = at.high}};
    if (LLVMIsAAllocaInst(place.value) || may_be_replaced(survey, place))
        return;
    if (!LLVMIsAGlobalVariable(place.value))
        step.step.from = node_of(survey, place.value);
    else if (!name_variable(survey->job, place.value, &step))
        return;
    kiln_push(survey->job->arena, steps, step);
    kiln_push(survey->job->arena, &survey->read, place);
}

/* ---- Whether the region could tell that a stray is attached ---- */

static bool is_regions_own(struct survey *survey, LLVMValueRef address) {
    struct places origins = origins_of(survey, address);
    kiln_each(origin, origins)
        if (!LLVMIsAAllocaInst(origin.value) &&
            (!LLVMIsAGlobalVariable(origin.value) ||
             name_variable(survey->job, origin.value, &(struct kiln_region_step){0})))
            return false;
    return origins.len;
}

static bool is_loaded_pointer(struct survey *survey, LLVMValueRef value) {
    struct places origins = origins_of(survey, value);
    kiln_each(origin, origins)
        if (LLVMIsALoadInst(origin.value) && kiln_is_pointer(origin.value))
            return true;
    return false;
}

/* Whether the bytes may have a pointer that a step reads, or that the region has stored. */
static bool may_have_pointer(struct survey *survey, LLVMValueRef address, int64_t size) {
    struct places origins = all_origins_of(survey, address, true);
    kiln_each(origin, origins) {
        struct write bytes = {.place = origin, .size = size};
        kiln_each(place, survey->read)
            if (overwrites(bytes, place))
                return true;
        kiln_each(write, survey->writes)
            if (LLVMIsAStoreInst(write.inst) && overwrites(bytes, write.place) &&
                is_loaded_pointer(survey, LLVMGetOperand(write.inst, 0)))
                return true;
    }
    return false;
}

static bool reads_same_place(LLVMValueRef a, LLVMValueRef b) {
    return LLVMIsALoadInst(a) && LLVMIsALoadInst(b) && kiln_address_of(a) == kiln_address_of(b);
}

/* A test for null, or of two pointers from one place, gives the same on both sides. */
static bool compares_alike(struct survey *survey, LLVMValueRef a, LLVMValueRef b) {
    struct places left = origins_of(survey, a), right = origins_of(survey, b);
    kiln_each(one, left)
        kiln_each(other, right)
            if (one.value != other.value && !reads_same_place(one.value, other.value))
                return false;
    return LLVMIsNull(a) || LLVMIsNull(b) || (left.len && right.len);
}

static bool exposes_pointer(struct survey *survey, LLVMValueRef inst) {
    LLVMValueRef callee = kiln_callee(inst);
    if (is_copy(inst))
        return !is_regions_own(survey, LLVMGetOperand(inst, 0)) &&
               may_have_pointer(survey, LLVMGetOperand(inst, 1), bytes_copied(inst));
    if (LLVMIsAMemIntrinsic(inst) || (callee && !LLVMIsDeclaration(callee)))
        return false;
    switch (kiln_opcode(inst)) {
    case LLVMGetElementPtr:
    case LLVMAddrSpaceCast:
    case LLVMFreeze:
    case LLVMSelect:
    case LLVMPHI:
    case LLVMRet:
        return false;
    case LLVMStore:
        return is_loaded_pointer(survey, LLVMGetOperand(inst, 0)) &&
               !is_regions_own(survey, kiln_address_of(inst));
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        if (LLVMGetTypeKind(kiln_scalar_type(kiln_access_type(inst))) == LLVMPointerTypeKind)
            return !LLVMIsALoadInst(inst) || !kiln_is_pointer(inst);
        return LLVMGetTypeKind(kiln_scalar_type(kiln_access_type(inst))) == LLVMIntegerTypeKind &&
               may_have_pointer(survey, kiln_address_of(inst),
                                (int64_t)kiln_size_of(survey->job, kiln_access_type(inst)));
    case LLVMICmp:
        if (compares_alike(survey, LLVMGetOperand(inst, 0), LLVMGetOperand(inst, 1)))
            return false;
        break;
    default:
        break;
    }
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        if (kiln_is_pointer(LLVMGetOperand(inst, i)) && is_loaded_pointer(survey, LLVMGetOperand(inst, i)))
            return true;
    return false;
}

void kiln_find_steps(struct kiln_job *job, LLVMValueRef kernel, struct kiln_region_plan *region) {
    struct kiln_values reached = kiln_reached_from(job, kernel), instructions = {0};
    struct survey survey = {job, kernel, .reached = kiln_set_of(job, reached)};
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
        node_of(&survey, LLVMGetParam(kernel, i));
    kiln_each(fn, reached)
        if (LLVMIsAFunction(fn))
            kiln_each_instruction(inst, fn)
                kiln_push(job->arena, &instructions, inst);
    kiln_each(inst, instructions)
        note_write(&survey, inst);
    kiln_each(inst, instructions) {
        note_followed(&survey, LLVMIsAMemIntrinsic(inst) ? LLVMGetOperand(inst, 0) : kiln_address_of(inst));
        note_followed(&survey, is_copy(inst) ? LLVMGetOperand(inst, 1) : NULL);
    }
    struct kiln_region_steps steps = {0};
    for (uint32_t node = LLVMCountParams(kernel); node < survey.nodes.len; node++) {
        struct places places = all_origins_of(&survey, kiln_address_of(survey.nodes.at[node]), true);
        kiln_each(place, places)
            add_step(&survey, &steps, place, node);
    }
    bool *leads_on = kiln_new(job->arena, bool, survey.nodes.len + 1);
    kiln_each(step, steps)
        if (step.step.from != KILN_OMP_NO_NODE)
            leads_on[step.step.from] = true;
    for (size_t i = 0; i < steps.len; i++)
        if (!leads_on[steps.at[i].step.to])
            steps.at[i].step.to = KILN_OMP_NO_NODE;
    region->steps = steps;
    region->plan.flags |= KILN_OMP_HAS_STEPS | KILN_OMP_ONLY_FOLLOWS;
    kiln_each(inst, instructions)
        if (steps.len && exposes_pointer(&survey, inst))
            region->plan.flags &= ~(uint32_t)KILN_OMP_ONLY_FOLLOWS;
}
