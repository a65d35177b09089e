/* Make every variable a flat array of numbers, with the bytes that it has on the host.
 * Needs: late addresses and address spaces lowered, after kiln_spirv_place_pointer_tables.
 *   @t = constant {i32, ptr} {7, @name + 1}   ->   @t = global [2 x ptr] [inttoptr 7, getelementptr(@name, 0,
 * 1)]
 *
 * The translator (version 19) writes integer constants before all variables, so a table with addresses has to
 * be one of pointers. It also counts an offset in the variable's own elements, whatever type the offset
 * names.
 */
#include <string.h>

#include "analysis/initialiser.h"
#include "ir/address.h"
#include "ir/shim.h"
#include "targets/spirv/spirv.h"

/* An instruction has at most 65,535 words, so a longer table is cut into rows. */
enum { LONGEST_ROW = 32768 };

struct variable {
    LLVMValueRef flat;
    unsigned char *bytes;
    uint64_t size;
    struct kiln_addresses addresses;
};

static LLVMTypeRef element_of(LLVMTypeRef array) {
    return kiln_is_aggregate(array) ? element_of(LLVMGetElementType(array)) : array;
}

static LLVMValueRef as_element(struct kiln_job *job, const struct kiln_map *variables, LLVMValueRef address,
                               LLVMTypeRef pointer) {
    int64_t offset = 0;
    const struct variable *target = kiln_map_get(variables, kiln_address_base(job, address, &offset));
    if (!target || LLVMTypeOf(target->flat) != pointer) {
        kiln_error(job, NULL,
                   "an initialiser uses an address in a way that OpenCL cannot; compute it in the kernel");
        return LLVMConstNull(pointer);
    }
    struct kiln_values indices = {0};
    /* Back from the end, since an offset of zeros folds away and a bare variable is no constant in SPIR-V. */
    kiln_push(job->arena, &indices, kiln_int(job, 64, offset == 0));
    offset -= offset ? 0 : kiln_variable_size(job, target->flat);
    for (LLVMTypeRef type = LLVMGlobalGetValueType(target->flat); kiln_is_aggregate(type);) {
        type = LLVMGetElementType(type);
        int64_t size = kiln_size_of(job, type);
        kiln_push(job->arena, &indices, kiln_int(job, 64, offset / size));
        offset %= size;
    }
    return LLVMConstGEP2(LLVMGlobalGetValueType(target->flat), target->flat, indices.at, indices.len);
}

static LLVMTypeRef cut_into_rows(LLVMTypeRef array) {
    uint64_t length = LLVMGetArrayLength2(array), rows = kiln_round_up(length, LONGEST_ROW) / LONGEST_ROW;
    if (rows == 1)
        return array;
    return LLVMArrayType2(LLVMArrayType2(LLVMGetElementType(array), kiln_round_up(length, rows) / rows),
                          rows);
}

static LLVMValueRef flat_initializer(struct kiln_job *job, const struct kiln_map *variables,
                                     struct variable *variable) {
    LLVMTypeRef type = LLVMGlobalGetValueType(variable->flat), element = element_of(type);
    uint64_t size = kiln_size_of(job, element), count = kiln_size_of(job, type) / size;
    LLVMValueRef *elements = kiln_new(job->arena, LLVMValueRef, count);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        if (i * size < variable->size)
            memcpy(&bits, variable->bytes + i * size, size);
        elements[i] = (variable->addresses.len ? LLVMConstIntToPtr
                                               : LLVMConstBitCast)(kiln_int(job, 8 * size, bits), element);
    }
    kiln_each(address, variable->addresses)
        elements[address.offset / 8] = as_element(job, variables, address.value, element);
    if (LLVMGetElementType(type) == element)
        return LLVMConstArray2(element, elements, count);
    uint64_t rows = LLVMGetArrayLength2(type), length = count / rows;
    for (uint64_t i = 0; i < rows; i++)
        elements[i] = LLVMConstArray2(element, elements + i * length, length);
    return LLVMConstArray2(LLVMGetElementType(type), elements, rows);
}

static struct variable *read_variable(struct kiln_job *job, LLVMValueRef old, struct kiln_map *pointed_to) {
    struct variable *variable = kiln_new(job->arena, struct variable, 1);
    variable->size = kiln_variable_size(job, old);
    variable->bytes = kiln_new(job->arena, unsigned char, kiln_round_up(variable->size, 8));
    if (!LLVMIsDeclaration(old))
        kiln_write_constant(job, LLVMGetInitializer(old), variable->bytes, 0, &variable->addresses);
    kiln_each(address, variable->addresses)
        kiln_set_add(job->arena, pointed_to, kiln_address_base(job, address.value, NULL));
    return variable;
}

static void add_flat_variable(struct kiln_job *job, LLVMValueRef old, struct variable *variable,
                              bool is_pointed_to) {
    unsigned align = kiln_variable_alignment(job, old);
    LLVMTypeRef type = kiln_spirv_storage_type(job, LLVMGlobalGetValueType(old), align);
    if (variable->addresses.len) {
        LLVMTypeRef pointer = kiln_pointer_type_in(job, SPACE_GLOBAL);
        type = LLVMArrayType2(pointer, kiln_round_up(variable->size, 8) / 8);
        align = align < 8 ? 8 : align;
    } else if (is_pointed_to) {
        type = LLVMArrayType2(kiln_int_type(job, 8), kiln_size_of(job, type));
    }
    variable->flat = LLVMAddGlobalInAddressSpace(job->module, cut_into_rows(type), "",
                                                 LLVMGetPointerAddressSpace(LLVMTypeOf(old)));
    LLVMSetLinkage(variable->flat, LLVMInternalLinkage);
    LLVMSetAlignment(variable->flat, align);
    LLVMSetGlobalConstant(variable->flat, LLVMIsGlobalConstant(old));
}

bool kiln_spirv_lower_variables(struct kiln_job *job) {
    struct kiln_values globals = kiln_globals(job);
    struct kiln_map variables = {0}, pointed_to = {0};
    kiln_each(global, globals)
        kiln_map_put(job->arena, &variables, global, read_variable(job, global, &pointed_to));
    kiln_each(global, globals)
        add_flat_variable(job, global, kiln_map_get(&variables, global), kiln_map_get(&pointed_to, global));
    kiln_each(global, globals) {
        struct variable *variable = kiln_map_get(&variables, global);
        bool shared = kiln_is_in_space(job, global, SPACE_SHARED);
        LLVMSetInitializer(variable->flat, shared ? LLVMGetUndef(LLVMGlobalGetValueType(variable->flat))
                                                  : flat_initializer(job, &variables, variable));
    }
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
