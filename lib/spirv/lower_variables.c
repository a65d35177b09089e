/* Make every variable a flat array of numbers, with the bytes that it has on the host.
 * Needs: address spaces lowered, after kiln_spirv_place_pointer_tables.
 *   @t = constant {i32, ptr} {7, @name + 1}   ->   @t = constant [2 x i64] [7, add (ptrtoint @name), 1]
 *
 * An initialiser can name only variables that come before it, and only in a whole element. Any other address,
 * as in a circular list, is stored by each work-item as its kernel starts. All store the same bytes.
 */
#include <string.h>

#include "shim/legalise.h"
#include "shim/shim.h"
#include "spirv/spirv.h"

/* An instruction has at most 65,535 words, so a longer table is cut into rows. */
enum { LONGEST_ROW = 32768 };

/* A constant that depends on where a variable is. */
struct address {
    uint64_t offset;
    LLVMValueRef value;
};
struct addresses KILN_LIST(struct address);

struct variable {
    LLVMValueRef old, flat;
    unsigned char *bytes;
    struct addresses addresses, late;
    size_t visited; /* of the addresses */
};

static bool holds_address(LLVMValueRef constant) {
    if (LLVMIsAGlobalValue(constant))
        return true;
    for (int i = 0; i < LLVMGetNumOperands(constant); i++)
        if (holds_address(LLVMGetOperand(constant, i)))
            return true;
    return false;
}

/* Constant memory can neither be stored to nor, on some drivers, point to global memory. */
bool kiln_spirv_place_pointer_tables(struct kiln_job *job) {
    bool changed = false;
    kiln_each_global(global, job->module) {
        if (LLVMIsDeclaration(global) || !holds_address(LLVMGetInitializer(global)))
            continue;
        LLVMSetGlobalConstant(global, false);
        kiln_mark_space(global, SPACE_GLOBAL);
        changed = true;
    }
    return changed;
}

static void write_constant(struct kiln_job *job, struct variable *variable, LLVMValueRef constant,
                           uint64_t offset) {
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsUndef(constant) || LLVMIsNull(constant))
        return;
    if (LLVMIsAConstantStruct(constant) || LLVMIsAConstantArray(constant) ||
        LLVMIsAConstantVector(constant)) {
        for (unsigned i = 0; i < kiln_member_count(type); i++)
            write_constant(job, variable, LLVMGetOperand(constant, i),
                           offset + kiln_member_offset(job, type, i));
    } else if (LLVMIsAConstantExpr(constant) || LLVMIsAGlobalValue(constant)) {
        kiln_push(job->arena, &variable->addresses, (struct address){offset, constant});
    } else {
        kiln_shim_constant_bytes(job->module, constant, variable->bytes + offset);
    }
}

/* The variable or number that an address counts from. */
static LLVMValueRef base_of(struct kiln_job *job, LLVMValueRef value, int64_t *offset) {
    for (;;) {
        if (kiln_is_pointer(value))
            value = kiln_shim_strip_offsets(job->module, value, offset);
        LLVMOpcode opcode = kiln_opcode(value);
        if (opcode == LLVMAdd && LLVMIsAConstantInt(LLVMGetOperand(value, 1)))
            *offset += LLVMConstIntGetSExtValue(LLVMGetOperand(value, 1));
        else if (opcode != LLVMPtrToInt && opcode != LLVMIntToPtr && opcode != LLVMAddrSpaceCast)
            return value;
        value = LLVMGetOperand(value, 0);
    }
}

/* The address as an element of a table, or NULL if it cannot be one. */
static LLVMValueRef as_element(struct kiln_job *job, const struct kiln_map *variables,
                               struct address address) {
    int64_t offset = 0;
    LLVMValueRef base = base_of(job, address.value, &offset);
    const struct variable *target = kiln_map_get(variables, base);
    if (address.offset % 8 || kiln_size_of(job, LLVMTypeOf(address.value)) != 8)
        return NULL;
    if (LLVMIsNull(base) || LLVMIsAConstantInt(base))
        return kiln_int(job, 64, offset + (LLVMIsNull(base) ? 0 : LLVMConstIntGetZExtValue(base)));
    if (!target || !target->flat)
        return NULL;
    return LLVMConstAdd(LLVMConstPtrToInt(target->flat, kiln_int_type(job, 64)), kiln_int(job, 64, offset));
}

static LLVMValueRef build_table(struct kiln_job *job, LLVMTypeRef element, struct kiln_values elements) {
    if (elements.len <= LONGEST_ROW)
        return LLVMConstArray2(element, elements.at, elements.len);
    size_t row_count = kiln_round_up(elements.len, LONGEST_ROW) / LONGEST_ROW;
    size_t length = kiln_round_up(elements.len, row_count) / row_count;
    while (elements.len < row_count * length)
        kiln_push(job->arena, &elements, LLVMConstNull(element));
    struct kiln_values rows = {0};
    for (size_t i = 0; i < row_count; i++)
        kiln_push(job->arena, &rows, LLVMConstArray2(element, elements.at + i * length, length));
    return LLVMConstArray2(LLVMTypeOf(rows.at[0]), rows.at, rows.len);
}

static LLVMValueRef flat_initializer(struct kiln_job *job, const struct kiln_map *variables,
                                     struct variable *variable, LLVMTypeRef type) {
    LLVMTypeRef element = LLVMGetElementType(type);
    uint64_t size = kiln_size_of(job, element);
    struct kiln_values elements = {0};
    for (uint64_t i = 0; i < LLVMGetArrayLength2(type); i++) {
        uint64_t bits = 0;
        memcpy(&bits, variable->bytes + i * size, size);
        kiln_push(job->arena, &elements, LLVMConstBitCast(kiln_int(job, 8 * size, bits), element));
    }
    kiln_each(address, variable->addresses) {
        LLVMValueRef value = as_element(job, variables, address);
        if (value)
            elements.at[address.offset / 8] = value;
        else
            kiln_push(job->arena, &variable->late, address);
    }
    return build_table(job, element, elements);
}

static unsigned alignment_of(struct kiln_job *job, LLVMValueRef global) {
    unsigned stated = LLVMGetAlignment(global);
    return stated ? stated : LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(job->module), global);
}

static void flatten(struct kiln_job *job, const struct kiln_map *variables, struct variable *variable) {
    LLVMValueRef old = variable->old;
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(old)), align = alignment_of(job, old);
    LLVMTypeRef type = LLVMGlobalGetValueType(old);
    if (variable->addresses.len) {
        type = LLVMArrayType2(kiln_int_type(job, 8), kiln_size_of(job, type));
        align = align < 8 ? 8 : align;
    }
    type = kiln_spirv_storage_type(job, type, align);
    LLVMValueRef initializer = space == job->target->space[SPACE_SHARED]
                                   ? LLVMGetUndef(type)
                                   : flat_initializer(job, variables, variable, type);
    variable->flat = LLVMAddGlobalInAddressSpace(job->module, LLVMTypeOf(initializer), "", space);
    LLVMSetInitializer(variable->flat, initializer);
    LLVMSetLinkage(variable->flat, LLVMInternalLinkage);
    LLVMSetAlignment(variable->flat, align);
    LLVMSetGlobalConstant(variable->flat, LLVMIsGlobalConstant(old));
}

/* Depth first, so that a variable follows those it points to wherever that is possible. */
static void flatten_from(struct kiln_job *job, const struct kiln_map *variables, struct kiln_map *seen,
                         struct variable *root) {
    struct KILN_LIST(struct variable *) stack = {0};
    for (struct variable *next = root; next || stack.len;) {
        if (next && kiln_set_add(job->arena, seen, next))
            kiln_push(job->arena, &stack, next);
        next = NULL;
        if (!stack.len)
            break;
        struct variable *top = stack.at[stack.len - 1];
        if (top->visited < top->addresses.len)
            next =
                kiln_map_get(variables, base_of(job, top->addresses.at[top->visited++].value, &(int64_t){0}));
        else
            flatten(job, variables, stack.at[--stack.len]);
    }
}

static void store_late_addresses(struct kiln_job *job, const struct kiln_map *variables,
                                 LLVMValueRef kernel) {
    struct kiln_values reached = kiln_reached_from(job, kernel);
    kiln_build_before(job, kiln_first_instruction(kernel));
    kiln_each(value, reached) {
        const struct variable *variable = kiln_map_get(variables, value);
        for (size_t i = 0; variable && i < variable->late.len; i++) {
            struct address address = variable->late.at[i];
            LLVMValueRef store =
                LLVMBuildStore(job->builder, address.value, kiln_build_offset(job, value, address.offset));
            LLVMSetAlignment(store, address.offset % 8 ? 1 : 8);
        }
    }
}

static struct variable *read_variable(struct kiln_job *job, LLVMValueRef global) {
    struct variable *variable = kiln_new(job->arena, struct variable, 1);
    variable->old = global;
    variable->bytes =
        kiln_new(job->arena, unsigned char, kiln_size_of(job, LLVMGlobalGetValueType(global)) + 8);
    if (!LLVMIsDeclaration(global))
        write_constant(job, variable, LLVMGetInitializer(global), 0);
    return variable;
}

bool kiln_spirv_lower_variables(struct kiln_job *job) {
    struct kiln_values globals = kiln_globals(job), kernels = kiln_kernels(job);
    struct kiln_map variables = {0}, seen = {0};
    kiln_each(global, globals)
        kiln_map_put(job->arena, &variables, global, read_variable(job, global));
    bool any_late = false;
    kiln_each(global, globals) {
        struct variable *variable = kiln_map_get(&variables, global);
        flatten_from(job, &variables, &seen, variable);
        any_late |= variable->late.len > 0;
    }
    for (size_t i = 0; any_late && i < kernels.len; i++)
        store_late_addresses(job, &variables, kernels.at[i]);

    /* Otherwise each replacement would build the old tables that name it again. */
    kiln_each(global, globals)
        LLVMSetInitializer(global, NULL);
    kiln_each(global, globals) {
        LLVMValueRef flat = ((struct variable *)kiln_map_get(&variables, global))->flat;
        kiln_take_name(job, flat, global);
        kiln_shim_remove_dead_constant_users(global);
        LLVMReplaceAllUsesWith(global, flat);
        LLVMDeleteGlobal(global);
    }
    return globals.len;
}
