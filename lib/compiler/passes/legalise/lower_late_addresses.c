/* On a GPU an initialiser can hold only the address of a variable that comes before it, in an aligned word.
 * Any other, as in a circular list or a packed struct, is stored by each work-item as its kernel starts. They
 * all store the same bytes. In a variable that kernels may write, the address replaces only a placeholder, so
 * it is stored once.
 * Needs: portable form.
 *   @ring = constant {ptr} {@ring}  ->  @ring = global {ptr} {?}   and in the kernel   store @ring, @ring
 */
#include "analysis/initialiser.h"
#include "ir/address.h"
#include "passes/legalise/legalise.h"

/* No address, and no number that a program is likely to store. */
static const uint64_t placeholder = 0x9d3c5a7e41f86b2d;

struct change {
    LLVMValueRef global, initializer;
};

struct walk {
    struct kiln_job *job;
    bool relocated; /* a loader fills in any variable's address, plus a number, at any place */
    struct kiln_map entered, finished, with_addresses;
    size_t addresses_seen;
    struct kiln_map late; /* the addresses of each variable */
    struct KILN_LIST(struct change) changes;
};

static void visit_variable(struct walk *walk, LLVMValueRef global);

/* A word of a variable that is made of whole, aligned words. */
static bool is_word(struct kiln_job *job, LLVMValueRef global, struct kiln_address address) {
    uint64_t size = kiln_variable_size(job, global);
    return (address.offset | size | LLVMGetAlignment(global)) % 8 == 0 &&
           kiln_size_of(job, LLVMTypeOf(address.value)) == 8;
}

/* Counts the variables in the constant, and 2 for one that an initialiser cannot name. */
static unsigned count_variables(struct walk *walk, LLVMValueRef constant) {
    if (LLVMIsAGlobalVariable(constant)) {
        visit_variable(walk, constant);
        bool is_written = !LLVMIsGlobalConstant(constant) || kiln_map_get(&walk->late, constant);
        bool is_garbled = is_written && !walk->job->target->points_to_writable;
        return kiln_map_get(&walk->finished, constant) && !is_garbled ? 1 : 2;
    }
    unsigned count = 0;
    for (int i = 0; !LLVMIsAGlobalValue(constant) && i < LLVMGetNumOperands(constant); i++)
        count += count_variables(walk, LLVMGetOperand(constant, i));
    return count;
}

/* SPIR-V keeps a table that holds addresses as whole words, and can point to nothing smaller. */
static bool points_inside_word(struct walk *walk, LLVMValueRef address) {
    int64_t offset = 0;
    address = kiln_opcode(address) == LLVMPtrToInt ? LLVMGetOperand(address, 0) : address;
    if (!kiln_is_pointer(address))
        return true;
    LLVMValueRef base = kiln_strip_offsets(walk->job, address, &offset);
    return offset % 8 && kiln_map_get(&walk->with_addresses, base);
}

static bool is_relocatable(struct kiln_job *job, LLVMValueRef address) {
    return kiln_size_of(job, LLVMTypeOf(address)) == 8 &&
           LLVMIsAGlobalVariable(kiln_address_base(job, address, NULL));
}

/* The constant, with zeros or placeholders in the place of the addresses that it adds to late. */
static LLVMValueRef take_out(struct walk *walk, LLVMValueRef global, LLVMValueRef constant, uint64_t offset,
                             struct kiln_addresses *late) {
    struct kiln_job *job = walk->job;
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (!LLVMIsAConstantStruct(constant) && !LLVMIsAConstantArray(constant)) {
        struct kiln_address address = {offset, constant};
        unsigned variables = count_variables(walk, constant);
        walk->addresses_seen += variables;
        if (!variables || (walk->relocated && is_relocatable(job, constant)) ||
            (!walk->relocated && variables == 1 && is_word(job, global, address) &&
             !points_inside_word(walk, constant)))
            return constant;
        kiln_push(job->arena, late, address);
        if (LLVMIsGlobalConstant(global) || !is_word(job, global, address))
            return LLVMConstNull(type);
        LLVMValueRef number = kiln_int(job, 64, placeholder);
        return kiln_is_pointer(constant) ? LLVMConstIntToPtr(number, type) : number;
    }
    size_t earlier = late->len;
    unsigned count = kiln_member_count(type);
    LLVMValueRef *members = kiln_new(job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        members[i] = take_out(walk, global, LLVMGetOperand(constant, i),
                              offset + kiln_member_offset(job, type, i), late);
    if (late->len == earlier)
        return constant;
    return LLVMIsAConstantArray(constant) ? LLVMConstArray2(LLVMGetElementType(type), members, count)
                                          : LLVMConstNamedStruct(type, members, count);
}

static void visit_variable(struct walk *walk, LLVMValueRef global) {
    if (!kiln_set_add(walk->job->arena, &walk->entered, global))
        return;
    struct kiln_addresses *late = kiln_new(walk->job->arena, struct kiln_addresses, 1);
    size_t seen = walk->addresses_seen;
    LLVMValueRef rest =
        LLVMIsDeclaration(global) ? NULL : take_out(walk, global, LLVMGetInitializer(global), 0, late);
    kiln_set_add(walk->job->arena, &walk->finished, global);
    if (walk->addresses_seen > seen)
        kiln_set_add(walk->job->arena, &walk->with_addresses, global);
    if (!late->len)
        return;
    for (size_t i = 0; i < late->len && !LLVMIsGlobalConstant(global); i++)
        if (!is_word(walk->job, global, late->at[i]))
            kiln_error(walk->job, global,
                       "'%s' may be written, so its initialiser cannot hold an unaligned address",
                       kiln_name(global));
    kiln_map_put(walk->job->arena, &walk->late, global, late);
    kiln_push(walk->job->arena, &walk->changes, (struct change){global, rest});
}

static void store_address(struct kiln_job *job, LLVMValueRef global, struct kiln_address address) {
    LLVMValueRef place = kiln_build_offset(job, global, address.offset);
    if (LLVMIsGlobalConstant(global)) {
        LLVMValueRef store = LLVMBuildStore(job->builder, address.value, place);
        LLVMSetAlignment(store, (address.offset | LLVMGetAlignment(global)) % 8 ? 1 : 8);
        return;
    }
    LLVMValueRef number = LLVMBuildPointerCast(job->builder, address.value, kiln_int_type(job, 64), "");
    LLVMBuildAtomicCmpXchg(job->builder, place, kiln_int(job, 64, placeholder), number,
                           LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, false);
}

static void store_addresses(struct walk *walk, LLVMValueRef kernel) {
    struct kiln_job *job = walk->job;
    struct kiln_values reached = kiln_reached_from(job, kernel);
    kiln_build_at_start(job, kernel);
    kiln_each(global, reached) {
        const struct kiln_addresses *late = kiln_map_get(&walk->late, global);
        for (size_t i = 0; late && i < late->len; i++)
            store_address(job, global, late->at[i]);
    }
}

static bool lower(struct kiln_job *job, bool relocated) {
    struct walk walk = {.job = job, .relocated = relocated};
    kiln_each_global(global, job->module)
        visit_variable(&walk, global);
    if (!walk.changes.len || job->failed)
        return false;
    /* While the initialisers are whole, they show all that a kernel can reach. */
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels)
        store_addresses(&walk, kernel);
    kiln_each(change, walk.changes) {
        LLVMSetInitializer(change.global, change.initializer);
        LLVMSetGlobalConstant(change.global, false);
        kiln_mark_space(change.global, SPACE_GLOBAL);
    }
    return true;
}

bool kiln_lower_late_addresses(struct kiln_job *job) {
    return lower(job, false);
}

bool kiln_lower_computed_addresses(struct kiln_job *job) {
    return lower(job, true);
}
