/* Make each access to private, shared or constant memory one to an element of an array, and each pointer into those
 * a plain number. layout.h says which array.
 * Needs: accesses lowered.  Leaves: variables that are arrays of integers, used only by KILN_VULKAN_ELEMENT.
 *   load float, (gep [16 x [16 x float]], @tile, 0, %y, %x)   ->   bitcast (load i32, element(@array, %y * 16 + %x))
 */
#include <string.h>

#include "analysis/initialiser.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim.h"
#include "targets/vulkan/layout.h"
#include "targets/vulkan/vulkan.h"

struct rewrite {
    struct kiln_job *job;
    const struct array *array;
    unsigned unit; /* the size of an element */
    LLVMValueRef variable;
};

/* A wider access takes several elements, and a narrower one a part of one. Other work-items may be writing the rest
 * of a shared element, so those are no wider than any store, unless an atomic access needs that. */
static unsigned choose_unit(struct kiln_job *job, const struct array *array) {
    unsigned sizes = 0, stores = 0, atomics = 0;
    kiln_each(access, array->accesses) {
        unsigned size = kiln_size_of(job, kiln_access_type(access));
        sizes |= size;
        stores |= LLVMIsAStoreInst(access) ? size : 0;
        atomics |= kiln_is_atomic_access(access) ? size : 0;
    }
    if (atomics)
        return atomics & sizeof(uint64_t) ? sizeof(uint64_t) : sizeof(uint32_t);
    bool is_long = array->space == SPACE_PRIVATE && kiln_vulkan_is_long(job, array->size);
    if (__builtin_popcount(sizes) == 1 && !is_long)
        return sizes;
    unsigned choices = (array->space == SPACE_SHARED ? stores : 0) | sizeof(uint32_t);
    return choices & -choices;
}

static LLVMValueRef first_value(const struct rewrite *rewrite, LLVMTypeRef type) {
    struct kiln_job *job = rewrite->job;
    if (rewrite->array->space != SPACE_CONSTANT)
        return LLVMGetUndef(type);
    unsigned char *bytes = kiln_new(job->arena, unsigned char, kiln_size_of(job, type));
    kiln_each(resident, rewrite->array->residents)
        kiln_write_constant(job, LLVMGetInitializer(resident.variable), bytes,
                            resident.address - rewrite->array->start, &(struct kiln_addresses){0});
    LLVMValueRef *elements = kiln_new(job->arena, LLVMValueRef, LLVMGetArrayLength2(type));
    for (uint64_t i = 0; i < LLVMGetArrayLength2(type); i++) {
        uint64_t bits = 0;
        memcpy(&bits, bytes + i * rewrite->unit, rewrite->unit);
        elements[i] = kiln_int(job, 8 * rewrite->unit, bits);
    }
    return LLVMConstArray2(LLVMGetElementType(type), elements, LLVMGetArrayLength2(type));
}

static LLVMValueRef add_variable(const struct rewrite *rewrite) {
    struct kiln_job *job = rewrite->job;
    const struct array *array = rewrite->array;
    uint64_t length = kiln_round_up(array->size, rewrite->unit) / rewrite->unit;
    LLVMTypeRef type =
        LLVMArrayType2(kiln_int_type(job, 8 * rewrite->unit), length || array->is_growing ? length : 1);
    const char *name = array->residents.len == 1 ? kiln_name(array->residents.at[0].variable) : "pool";
    if (array->alloca) {
        kiln_build_at_start(job, kiln_function_of(array->alloca));
        return LLVMBuildAlloca(job->builder, type, name);
    }
    LLVMValueRef variable =
        LLVMAddGlobalInAddressSpace(job->module, type, name, job->target->space[array->space]);
    LLVMSetLinkage(variable, LLVMInternalLinkage);
    LLVMSetInitializer(variable, first_value(rewrite, type));
    if (array->is_growing)
        kiln_set_variable_tag(job, variable, KILN_TAG_GROWING, "");
    return variable;
}

/* ---- Indices ---- */

/* A place in the array, in bytes: unit * elements + bytes + constant. */
struct place {
    LLVMValueRef elements, bytes;
    int64_t constant;
};

static LLVMValueRef build_sum(struct kiln_job *job, LLVMValueRef sum, LLVMValueRef term, int64_t scale) {
    term = LLVMBuildIntCast2(job->builder, term, kiln_int_type(job, 32), true, "");
    if (scale != 1)
        term = LLVMBuildMul(job->builder, term, kiln_int(job, 32, (uint32_t)scale), "");
    return sum ? LLVMBuildAdd(job->builder, sum, term, "") : term;
}

/* Counting in elements where it can saves a driver from shifting down and up again. */
static struct place build_place(const struct rewrite *rewrite, LLVMValueRef pointer) {
    struct kiln_job *job = rewrite->job;
    struct place place = {.constant = -(int64_t)rewrite->array->start};
    for (; LLVMIsAGetElementPtrInst(pointer); pointer = LLVMGetOperand(pointer, 0)) {
        struct gep_terms terms = kiln_gep_terms(job, pointer);
        place.constant += terms.constant;
        kiln_each(term, terms.variable) {
            if (term.scale % rewrite->unit)
                place.bytes = build_sum(job, place.bytes, term.index, term.scale);
            else
                place.elements = build_sum(job, place.elements, term.index, term.scale / rewrite->unit);
        }
    }
    int64_t number;
    LLVMValueRef base = LLVMIsAConstant(pointer) ? kiln_address_base(job, pointer, &place.constant) : pointer;
    if (kiln_read_constant(base, &number))
        place.constant += number;
    else
        place.bytes = build_sum(job, place.bytes, kiln_build_address_bits(job, base), 1);
    return place;
}

/* Gives the element's index, and the number of bits before the place within that element. */
static LLVMValueRef build_index(const struct rewrite *rewrite, LLVMValueRef access, LLVMValueRef *shift) {
    struct kiln_job *job = rewrite->job;
    LLVMBuilderRef b = job->builder;
    struct place place = build_place(rewrite, kiln_address_of(access));
    int64_t within = place.constant & (rewrite->unit - 1);
    LLVMValueRef bytes = build_sum(job, place.bytes, kiln_int(job, 32, within), 1);
    *shift = LLVMBuildShl(b, LLVMBuildAnd(b, bytes, kiln_int(job, 32, rewrite->unit - 1), ""),
                          kiln_int(job, 32, 3), "");
    LLVMValueRef index = LLVMBuildAShr(b, bytes, kiln_int(job, 32, __builtin_ctz(rewrite->unit)), "");
    return build_sum(job, build_sum(job, place.elements, index, 1),
                     kiln_int(job, 32, (uint32_t)((place.constant - within) / rewrite->unit)), 1);
}

/* ---- Accesses ---- */

static LLVMValueRef build_element(const struct rewrite *rewrite, LLVMValueRef index, unsigned later) {
    struct kiln_job *job = rewrite->job;
    if (later)
        index = LLVMBuildAdd(job->builder, index, kiln_int(job, 32, later), "");
    return kiln_vulkan_build_element(job, rewrite->variable, index);
}

static LLVMValueRef build_read(const struct rewrite *rewrite, LLVMValueRef access, LLVMValueRef index,
                               unsigned later) {
    LLVMValueRef load = LLVMBuildLoad2(rewrite->job->builder, kiln_int_type(rewrite->job, 8 * rewrite->unit),
                                       build_element(rewrite, index, later), "");
    LLVMSetVolatile(load, LLVMGetVolatile(access) && rewrite->array->space == SPACE_SHARED);
    return load;
}

static void build_write(const struct rewrite *rewrite, LLVMValueRef access, LLVMValueRef index,
                        unsigned later, LLVMValueRef value) {
    value = kiln_build_resize(rewrite->job, value, 8 * rewrite->unit);
    LLVMSetVolatile(LLVMBuildStore(rewrite->job->builder, value, build_element(rewrite, index, later)),
                    LLVMGetVolatile(access) && rewrite->array->space == SPACE_SHARED);
}

static void lower_load(const struct rewrite *rewrite, LLVMValueRef load, LLVMValueRef index,
                       LLVMValueRef shift) {
    struct kiln_job *job = rewrite->job;
    LLVMBuilderRef b = job->builder;
    unsigned bits = 8 * kiln_size_of(job, LLVMTypeOf(load)), unit_bits = 8 * rewrite->unit;
    LLVMValueRef value = build_read(rewrite, load, index, 0);
    if (bits < unit_bits)
        value = LLVMBuildLShr(b, value, kiln_build_resize(job, shift, unit_bits), "");
    value = kiln_build_resize(job, value, bits);
    for (unsigned i = 1; i < bits / unit_bits; i++) {
        LLVMValueRef part = kiln_build_resize(job, build_read(rewrite, load, index, i), bits);
        value = LLVMBuildOr(b, value, LLVMBuildShl(b, part, kiln_int(job, bits, i * unit_bits), ""), "");
    }
    kiln_replace_and_erase(load, LLVMBuildBitCast(b, value, LLVMTypeOf(load), ""));
}

static void lower_store(const struct rewrite *rewrite, LLVMValueRef store, LLVMValueRef index,
                        LLVMValueRef shift) {
    struct kiln_job *job = rewrite->job;
    LLVMBuilderRef b = job->builder;
    unsigned bits = 8 * kiln_size_of(job, kiln_access_type(store)), unit_bits = 8 * rewrite->unit;
    LLVMValueRef value = LLVMBuildBitCast(b, LLVMGetOperand(store, 0), kiln_int_type(job, bits), "");
    if (bits < unit_bits) {
        shift = kiln_build_resize(job, shift, unit_bits);
        LLVMValueRef mask = LLVMBuildShl(b, kiln_int(job, unit_bits, (1UL << bits) - 1), shift, "");
        LLVMValueRef rest =
            LLVMBuildAnd(b, build_read(rewrite, store, index, 0), LLVMBuildNot(b, mask, ""), "");
        value =
            LLVMBuildOr(b, rest, LLVMBuildShl(b, kiln_build_resize(job, value, unit_bits), shift, ""), "");
    }
    build_write(rewrite, store, index, 0, value);
    for (unsigned i = 1; i < bits / unit_bits; i++)
        build_write(rewrite, store, index, i,
                    LLVMBuildLShr(b, value, kiln_int(job, bits, i * unit_bits), ""));
    LLVMInstructionEraseFromParent(store);
}

static void lower_access(const struct rewrite *rewrite, LLVMValueRef access) {
    kiln_build_before(rewrite->job, access);
    LLVMValueRef shift, index = build_index(rewrite, access, &shift);
    if (kiln_is_atomic_access(access))
        LLVMSetOperand(access, kiln_address_operand(access), build_element(rewrite, index, 0));
    else
        (LLVMIsALoadInst(access) ? lower_load : lower_store)(rewrite, access, index, shift);
}

/* ---- The pass ---- */

/* Writing a part of a shared element must not undo another work-item's write to the rest. */
static bool widen_narrow_writes(struct kiln_job *job, const struct array *array) {
    unsigned unit = choose_unit(job, array);
    bool changed = false;
    kiln_each(access, array->accesses) {
        if (array->space != SPACE_SHARED || kiln_size_of(job, kiln_access_type(access)) >= unit ||
            (LLVMIsALoadInst(access) && !kiln_is_atomic_access(access)))
            continue;
        if (!kiln_is_atomic_access(access))
            LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
        kiln_widen_atomic(job, access, 8 * unit);
        changed = true;
    }
    return changed;
}

static void give_address(struct kiln_job *job, struct resident resident) {
    LLVMValueRef address =
        LLVMConstIntToPtr(kiln_int(job, 64, resident.address), LLVMTypeOf(resident.variable));
    struct kiln_values users = kiln_users(job, resident.variable);
    kiln_each(user, users)
        if (LLVMIsAInstruction(user) && (!resident.kernel || kiln_function_of(user) == resident.kernel))
            kiln_replace_operand(user, resident.variable, address);
}

bool kiln_vulkan_lower_arrays(struct kiln_job *job) {
    struct arrays arrays;
    /* That takes the address of the element, which can move a variable to the pool. */
    for (bool again = true; again;) {
        kiln_spirv_expand_constants(job);
        arrays = kiln_lay_out_arrays(job);
        again = false;
        kiln_each(array, arrays)
            again |= widen_narrow_writes(job, array);
    }
    kiln_each(array, arrays)
        kiln_each(resident, array->residents)
            give_address(job, resident);
    kiln_each(array, arrays) {
        struct rewrite rewrite = {job, array, .unit = choose_unit(job, array)};
        rewrite.variable = array->accesses.len ? add_variable(&rewrite) : NULL;
        kiln_each(access, array->accesses)
            lower_access(&rewrite, access);
    }
    return true;
}
