#include "analysis/address_uses.h"

#include <string.h>

#include "ir/address.h"
#include "ir/inspect.h"

enum { MOST_PARAMS = 256 }; /* that one address is followed through */

struct walk {
    struct kiln_job *job;
    const struct kiln_map *within;
    struct kiln_values addresses, comparisons;
    struct kiln_values holders; /* addresses in constant tables that point to the variable */
    struct kiln_map seen, held;
    unsigned params;
};

static unsigned follow(struct walk *walk, LLVMValueRef address) {
    if (!kiln_set_add(walk->job->arena, &walk->seen, address))
        return 0;
    kiln_push(walk->job->arena, &walk->addresses, address);
    return LLVMIsAArgument(address) && ++walk->params > MOST_PARAMS ? USE_ESCAPES : 0;
}

/* The record that announces a marked variable to the runtime is no use of it. */
static bool is_announcement(LLVMValueRef global) {
    return kiln_starts_with(kiln_name(global), KILN_VARIABLE_RECORD);
}

/* Whether a function or variable that counts holds the instruction or constant. */
static bool counts(const struct walk *walk, LLVMValueRef user) {
    LLVMValueRef owner = LLVMIsAInstruction(user) ? kiln_function_of(user) : LLVMIsAGlobalValue(user);
    if (owner)
        return walk->within ? kiln_map_get(walk->within, owner) != NULL : !is_announcement(owner);
    kiln_each_use(use, user)
        if (counts(walk, LLVMGetUser(use)))
            return true;
    return false;
}

/* Unoptimised code keeps each parameter and pointer in a local of its own. */
static unsigned follow_local(struct walk *walk, LLVMValueRef local) {
    if (!LLVMIsAAllocaInst(local))
        return USE_ESCAPES;
    if (!kiln_set_add(walk->job->arena, &walk->seen, local))
        return 0;
    kiln_each_use(use, local) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user) && kiln_is_pointer(user))
            follow(walk, user);
        else if (!kiln_stores_other_than(user, local) && !kiln_is_lifetime_marker(user))
            return USE_ESCAPES;
    }
    return 0;
}

static bool may_be_replaced(LLVMValueRef fn) {
    return !kiln_is_local(fn) && LLVMGetLinkage(fn) != LLVMExternalLinkage;
}

static unsigned use_as_argument(struct walk *walk, LLVMValueRef call, unsigned index) {
    static const char *const harmless[] = {"llvm.objectsize.", "llvm.prefetch", "llvm.assume"};
    const char *name = kiln_callee_name(call);
    LLVMValueRef callee = kiln_callee(call);
    if (LLVMIsAMemIntrinsic(call))
        return index == 0 ? USE_WRITES : USE_READS;
    if (kiln_attribute(call, index + 1, "byval"))
        return USE_READS;
    if (kiln_is_intrinsic(call, "llvm.threadlocal.address"))
        return follow(walk, call);
    if (strcmp(name, "kiln_variable_write") == 0 && index == 1)
        return USE_UPLOADS;
    if ((strcmp(name, "kiln_variable_read") == 0 && index == 2) || strcmp(name, KILN_ACCESS_BODY) == 0)
        return USE_DOWNLOADS;
    if (kiln_starts_with_any(name, harmless, KILN_COUNT(harmless)))
        return 0;
    /* OpenMP's runtime calls the third argument with two of its own, and the rest. */
    if (kiln_starts_with(name, "__kmpc_fork_") && index > 2 && LLVMIsAFunction(LLVMGetOperand(call, 2)) &&
        index <= LLVMCountParams(LLVMGetOperand(call, 2)))
        return follow(walk, LLVMGetParam(LLVMGetOperand(call, 2), index - 1));
    if (!callee || LLVMIsDeclaration(callee) || kiln_is_kernel(callee) || may_be_replaced(callee) ||
        LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee) || index >= LLVMCountParams(callee))
        return USE_ESCAPES;
    return follow(walk, LLVMGetParam(callee, index));
}

static unsigned use_as_operand(struct walk *walk, LLVMValueRef user, unsigned index) {
    switch (kiln_opcode(user)) {
    case LLVMGetElementPtr:
    case LLVMPHI:
    case LLVMSelect:
    case LLVMFreeze:
        return follow(walk, user);
    case LLVMLoad:
        return LLVMGetVolatile(user) ? USE_ESCAPES : USE_READS;
    case LLVMStore:
        return index == 1 ? USE_WRITES : follow_local(walk, LLVMGetOperand(user, 1));
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return index == 0 ? USE_READS | USE_WRITES : USE_ESCAPES;
    case LLVMICmp:
        kiln_push(walk->job->arena, &walk->comparisons, LLVMGetOperand(user, !index));
        return 0;
    case LLVMCall:
        return use_as_argument(walk, user, index);
    default:
        return USE_ESCAPES;
    }
}

/* The linker hands out the bounds of a named section. */
static bool has_section(LLVMValueRef global) {
    const char *section = LLVMGetSection(global);
    return section && *section && strcmp(section, "llvm.metadata") != 0 && !kiln_is_device_variable(global);
}

static unsigned follow_holder(struct walk *walk, LLVMValueRef address) {
    if (kiln_set_add(walk->job->arena, &walk->held, address))
        kiln_push(walk->job->arena, &walk->holders, address);
    return 0;
}

/* Any pointer that is read from a constant table may be the address that it holds. */
static unsigned use_in_initialiser(struct walk *walk, LLVMValueRef constant) {
    if (LLVMIsAGlobalValue(constant))
        return LLVMIsAGlobalVariable(constant) && LLVMIsGlobalConstant(constant) && kiln_is_local(constant) &&
                       !has_section(constant)
                   ? follow_holder(walk, constant)
                   : USE_ESCAPES;
    unsigned uses = 0;
    kiln_each_use(use, constant) {
        LLVMValueRef user = LLVMGetUser(use);
        if (counts(walk, user))
            uses |= kiln_opcode(user) ? USE_ESCAPES : use_in_initialiser(walk, user);
    }
    return uses;
}

static unsigned use_of_holder(struct walk *walk, LLVMValueRef user) {
    if (!counts(walk, user))
        return 0;
    if (kiln_opcode(user) == LLVMGetElementPtr)
        return follow_holder(walk, user);
    if (!LLVMIsALoadInst(user))
        return USE_ESCAPES;
    if (kiln_is_pointer(user))
        return follow(walk, user);
    return kiln_size_of(walk->job, LLVMTypeOf(user)) < sizeof(void *) ? 0 : USE_ESCAPES;
}

static unsigned use_by(struct walk *walk, LLVMUseRef use) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!counts(walk, user))
        return 0;
    if (!kiln_opcode(user))
        return use_in_initialiser(walk, user);
    unsigned index = 0;
    while (LLVMGetOperandUse(user, index) != use)
        index++;
    return use_as_operand(walk, user, index);
}

/* Whether every value that the pointer may have is an address that the walk has followed. */
static bool is_own(const struct walk *walk, LLVMValueRef pointer, LLVMValueRef variable) {
    if (LLVMIsNull(pointer) || kiln_object_of(pointer) == variable)
        return true;
    LLVMValueRef phi = LLVMIsAPHINode(kiln_object_of(pointer));
    for (unsigned i = 0; phi && i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef source = kiln_object_of(LLVMGetIncomingValue(phi, i));
        if (source != variable && source != phi)
            return false;
    }
    return phi && kiln_map_get(&walk->seen, phi);
}

unsigned kiln_address_uses(struct kiln_job *job, LLVMValueRef variable, const struct kiln_map *within) {
    struct walk walk = {.job = job, .within = within};
    unsigned uses = follow(&walk, variable);
    for (size_t own = 0, held = 0;
         !(uses & USE_ESCAPES) && own + held < walk.addresses.len + walk.holders.len;) {
        bool is_holder = own == walk.addresses.len;
        LLVMValueRef address = is_holder ? walk.holders.at[held++] : walk.addresses.at[own++];
        kiln_each_use(use, address)
            uses |= is_holder ? use_of_holder(&walk, LLVMGetUser(use)) : use_by(&walk, use);
    }
    /* Both sides of a comparison are in the list if both were reached. */
    kiln_each(other, walk.comparisons)
        uses |= is_own(&walk, other, variable) ? 0 : USE_COMPARES;
    return uses;
}

/* A header's inline copy of a library function is not what other objects call. */
static bool is_exported(LLVMValueRef global) {
    return !kiln_is_local(global) && LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage;
}

struct kiln_values kiln_host_roots(struct kiln_job *job) {
    const struct kiln_options *options = &job->session->options;
    struct kiln_values roots = {0}, globals = kiln_globals_and_functions(job);
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(job->module); alias;
         alias = LLVMGetNextGlobalAlias(alias))
        if (!options->whole_program && is_exported(alias))
            kiln_push(job->arena, &roots, alias);
    kiln_each(global, globals) {
        if (has_section(global) || !strcmp(kiln_name(global), "main") ||
            LLVMGetLinkage(global) == LLVMAppendingLinkage ||
            (!options->whole_program && is_exported(global)))
            kiln_push(job->arena, &roots, global);
    }
    kiln_each(name, options->foreign) {
        LLVMValueRef named = kiln_named_global(job, name);
        if (named && is_exported(named))
            kiln_push(job->arena, &roots, named);
    }
    return roots;
}

static bool is_no_host_code(LLVMValueRef global) {
    return kiln_is_kernel(global) || is_announcement(global);
}

struct kiln_map kiln_reached_by_host(struct kiln_job *job, struct kiln_values roots) {
    struct kiln_values reached = kiln_reached_until(job, roots, is_no_host_code);
    struct kiln_map set = {0};
    kiln_each(global, reached)
        if (!is_no_host_code(global))
            kiln_set_add(job->arena, &set, global);
    return set;
}
