/* Spread the spaces of variables, allocas and kernel parameters forward until nothing changes.
 *
 * LLVM's InferAddressSpaces is not enough here. It cannot start from IR whose space 0 is private, as it is
 * in SPIR-V, and it leaves a pointer generic if it is loaded from memory, may be null, or crosses a call.
 * A loaded pointer is known here: the host can hand over only global ones, so memory holds no others unless
 * the kernel itself stores one.
 */
#include "analysis/spaces.h"

#include <string.h>

/* A set has a bit for each kiln_space, and one for null: address 0 is a valid one in every space but global.
 */
enum { MAY_BE_NULL = 1 << SPACE_COUNT };

static enum kiln_space space_of_set(uintptr_t set) {
    uintptr_t spaces = set & MAY_BE_NULL ? (set & ~MAY_BE_NULL) | 1 << SPACE_GLOBAL : set;
    return !spaces                 ? SPACE_GLOBAL
           : spaces & (spaces - 1) ? SPACE_GENERIC
                                   : (enum kiln_space)__builtin_ctzl(spaces);
}

static uintptr_t set_of(const struct kiln_spaces *spaces, const void *node) {
    return (uintptr_t)kiln_map_get(&spaces->sources, node);
}

enum kiln_space kiln_space_of_node(const struct kiln_spaces *spaces, const void *node) {
    return space_of_set(set_of(spaces, node));
}

bool kiln_may_point_into(const struct kiln_spaces *spaces, const void *node, enum kiln_space space) {
    return set_of(spaces, node) & 1 << space;
}

static uintptr_t set_of_operand(const struct kiln_spaces *spaces, LLVMValueRef value) {
    if (!LLVMIsAConstant(value) || LLVMIsAGlobalVariable(value))
        return set_of(spaces, value);
    return LLVMIsUndef(value) ? 0 : LLVMIsNull(value) ? MAY_BE_NULL : 1 << SPACE_GLOBAL;
}

static bool add(struct kiln_spaces *spaces, const void *node, uintptr_t set) {
    uintptr_t old = set_of(spaces, node);
    if ((old | set) != old)
        kiln_map_put(spaces->job->arena, &spaces->sources, node, (void *)(old | set));
    return (old | set) != old;
}

const void *kiln_memory_node(const struct kiln_spaces *spaces, LLVMValueRef fn) {
    return kiln_map_get(&spaces->memories, fn);
}

/* The subtraction, if this ptrtoint is only one side of a difference between two pointers. */
static LLVMValueRef difference_of(LLVMValueRef cast) {
    LLVMUseRef use =
        kiln_opcode(cast) == LLVMPtrToInt && LLVMIsAInstruction(cast) ? LLVMGetFirstUse(cast) : NULL;
    return use && !LLVMGetNextUse(use) && kiln_opcode(LLVMGetUser(use)) == LLVMSub ? LLVMGetUser(use) : NULL;
}

const void *kiln_sink_of(const struct kiln_spaces *spaces, LLVMValueRef inst, unsigned operand) {
    const void *memory = kiln_memory_node(spaces, kiln_function_of(inst));
    switch (kiln_opcode(inst)) {
    case LLVMGetElementPtr:
        return kiln_is_pointer(inst) ? inst : memory;
    case LLVMPHI:
    case LLVMSelect:
    case LLVMFreeze:
    case LLVMBitCast:
    case LLVMICmp:
        return inst;
    case LLVMLoad:
        return NULL;
    case LLVMStore:
        return operand == 0 ? memory : NULL;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return operand == 0 ? NULL : memory;
    case LLVMRet:
        return kiln_function_of(inst);
    case LLVMPtrToInt: {
        LLVMValueRef sub = difference_of(inst);
        return sub && difference_of(LLVMGetOperand(sub, 0)) && difference_of(LLVMGetOperand(sub, 1)) ? sub
                                                                                                     : memory;
    }
    case LLVMCall: {
        LLVMValueRef callee = kiln_callee(inst);
        if (!callee) /* inline assembly takes generic addresses */
            return operand < LLVMGetNumArgOperands(inst) ? LLVMGetCalledValue(inst) : NULL;
        return !LLVMIsDeclaration(callee) && operand < LLVMCountParams(callee) ? LLVMGetParam(callee, operand)
                                                                               : NULL;
    }
    default:
        return memory;
    }
}

/* The node that a pointer-typed instruction takes its value from, other than its operands. */
static const void *origin_of(const struct kiln_spaces *spaces, LLVMValueRef inst) {
    switch (kiln_opcode(inst)) {
    case LLVMIntToPtr:
        if (LLVMIsAArgument(LLVMGetOperand(inst, 0)) && kiln_is_kernel(kiln_function_of(inst)))
            return spaces->job; /* the host's number, so global */
        return kiln_memory_node(spaces, kiln_function_of(inst));
    case LLVMLoad:
    case LLVMExtractValue:
    case LLVMExtractElement:
    case LLVMAtomicRMW:
        return kiln_memory_node(spaces, kiln_function_of(inst));
    case LLVMCall:
        return LLVMGetCalledValue(inst);
    default:
        return NULL;
    }
}

static enum kiln_space space_of_kernel_param(LLVMValueRef kernel, unsigned index) {
    return kiln_byval_type(kernel, index)                ? SPACE_PRIVATE
           : kiln_tag(kernel, index + 1, KILN_TAG_LOCAL) ? SPACE_SHARED
                                                         : SPACE_GLOBAL;
}

static void seed_function(struct kiln_spaces *spaces, LLVMValueRef fn) {
    if (LLVMIsDeclaration(fn))
        add(spaces, fn,
            1 << (strcmp(kiln_name(fn), "kiln_dynamic_shared") == 0 ? SPACE_SHARED : SPACE_GENERIC));
    for (unsigned i = 0; kiln_is_kernel(fn) && i < LLVMCountParams(fn); i++)
        add(spaces, LLVMGetParam(fn, i), 1 << space_of_kernel_param(fn, i));

    /* What a kernel stores cannot outlive it, so one that calls no helper has a memory of its own. */
    bool alone = kiln_is_kernel(fn);
    kiln_each_instruction(inst, fn) {
        alone &= !kiln_callee(inst) || LLVMIsDeclaration(kiln_callee(inst));
        if (LLVMIsAAllocaInst(inst))
            add(spaces, inst, 1 << SPACE_PRIVATE);
        if (LLVMIsACallInst(inst) && !kiln_callee(inst))
            add(spaces, LLVMGetCalledValue(inst), 1 << SPACE_GENERIC);
    }
    void *memory = alone ? kiln_arena_alloc(spaces->job->arena, 1) : (void *)spaces->job->module;
    kiln_map_put(spaces->job->arena, &spaces->memories, fn, memory);
    add(spaces, memory, 1 << SPACE_GLOBAL);
    add(spaces, spaces->job, 1 << SPACE_GLOBAL);
}

/* Calls visit for each flow of a pointer from one node to another. True if any call returned true. */
static bool visit_flows(struct kiln_spaces *spaces, LLVMValueRef inst,
                        bool (*visit)(struct kiln_spaces *, const void *from, uintptr_t set,
                                      const void *to)) {
    bool any = false;
    const void *origin = kiln_is_pointer(inst) ? origin_of(spaces, inst) : NULL;
    if (origin)
        any |= visit(spaces, origin, set_of(spaces, origin), inst);
    for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        const void *sink = kiln_is_pointer(operand) ? kiln_sink_of(spaces, inst, i) : NULL;
        if (sink)
            any |= visit(spaces, operand, set_of_operand(spaces, operand), sink);
    }
    return any;
}

static bool spread(struct kiln_spaces *spaces, const void *from, uintptr_t set, const void *to) {
    (void)from;
    return add(spaces, to, set);
}

/* Makes generic whatever leads a constant pointer to a generic node, back to the variable. */
static bool spread_back(struct kiln_spaces *spaces, const void *from, uintptr_t set, const void *to) {
    return set & 1 << SPACE_CONSTANT && kiln_space_of_node(spaces, to) == SPACE_GENERIC &&
           add(spaces, from, 1 << SPACE_GENERIC);
}

static void solve(struct kiln_spaces *spaces, struct kiln_values instructions) {
    spaces->sources = (struct kiln_map){0};
    kiln_each_global(global, spaces->job->module) {
        bool shared = kiln_marked_space(global) == SPACE_SHARED;
        add(spaces, global,
            1 << (shared                                    ? SPACE_SHARED
                  : kiln_map_get(&spaces->constant, global) ? SPACE_CONSTANT
                                                            : SPACE_GLOBAL));
    }
    kiln_each_function(fn, spaces->job->module)
        seed_function(spaces, fn);
    for (bool changed = true; changed;) {
        changed = false;
        kiln_each(inst, instructions)
            changed |= visit_flows(spaces, inst, spread);
    }
}

/* SPIR-V cannot cast a constant pointer to a generic one, so a table that meets another pointer is global. */
static bool demote_constants(struct kiln_spaces *spaces, struct kiln_values instructions) {
    for (bool changed = spaces->constant.len; changed;) {
        changed = false;
        for (size_t i = instructions.len; i-- > 0;)
            changed |= visit_flows(spaces, instructions.at[i], spread_back);
    }
    bool demoted = false;
    kiln_each_global(global, spaces->job->module)
        if (kiln_map_get(&spaces->constant, global) && kiln_space_of_node(spaces, global) != SPACE_CONSTANT) {
            kiln_map_put(spaces->job->arena, &spaces->constant, global, NULL);
            demoted = true;
        }
    return demoted;
}

static bool only_instructions_use(LLVMValueRef global) {
    kiln_each_use(use, global)
        if (!LLVMIsAInstruction(LLVMGetUser(use)))
            return false;
    return true;
}

/* The constant memory that some variables take, in whichever order a driver lays them out. */
struct bank {
    uint64_t size, least_padding; /* the first variable needs no padding */
};

static struct bank with_variable(struct kiln_job *job, struct bank bank, LLVMValueRef global) {
    enum { UNIT = 16 };
    unsigned align = LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(job->module), global);
    uint64_t padding = align > UNIT ? align - UNIT : 0;
    bank.size += kiln_round_up(kiln_variable_size(job, global), UNIT) + padding;
    bank.least_padding = padding < bank.least_padding ? padding : bank.least_padding;
    return bank;
}

/* Marked variables come first. */
static void choose_constants(struct kiln_spaces *spaces) {
    struct kiln_job *job = spaces->job;
    struct bank used = {.least_padding = UINT64_MAX};
    for (int asked = 1; asked >= !job->target->prefers_constant; asked--)
        kiln_each_global(global, job->module) {
            bool wanted = asked ? kiln_marked_space(global) == SPACE_CONSTANT
                                : LLVMIsGlobalConstant(global) && !kiln_is_device_variable(global);
            struct bank more = with_variable(job, used, global);
            if (wanted && more.size - more.least_padding <= job->target->constant_bytes &&
                only_instructions_use(global)) {
                kiln_set_add(job->arena, &spaces->constant, global);
                used = more;
            }
        }
}

struct kiln_spaces kiln_infer_spaces(struct kiln_job *job) {
    struct kiln_spaces spaces = {.job = job};
    struct kiln_values instructions = kiln_all_instructions(job);
    choose_constants(&spaces);
    do
        solve(&spaces, instructions);
    while (demote_constants(&spaces, instructions));
    return spaces;
}
