/* In position-independent host code, LLVM's optimiser turns a table of addresses into one of distances from
 * the table. Devices place each variable by itself, so undo that.
 * Needs: nothing.  Leaves: llvm.load.relative only on tables of another form, for the checks to refuse.
 *   call ptr @llvm.load.relative(@distances, %offset)  ->  load ptr, @addresses + 2 * %offset
 */
#include "passes/program/program.h"

/* The address in "trunc (sub (ptrtoint address, ptrtoint table))", or NULL. */
static LLVMValueRef address_in(LLVMValueRef entry, LLVMValueRef table) {
    LLVMValueRef distance = kiln_opcode(entry) == LLVMTrunc ? LLVMGetOperand(entry, 0) : entry;
    if (kiln_opcode(distance) != LLVMSub)
        return NULL;
    LLVMValueRef to = LLVMGetOperand(distance, 0), from = LLVMGetOperand(distance, 1);
    bool from_table = kiln_opcode(from) == LLVMPtrToInt && LLVMGetOperand(from, 0) == table;
    return from_table && kiln_opcode(to) == LLVMPtrToInt ? LLVMGetOperand(to, 0) : NULL;
}

static LLVMValueRef add_addresses(struct kiln_job *job, LLVMValueRef table) {
    LLVMValueRef entries =
        LLVMIsAGlobalVariable(table) && LLVMIsGlobalConstant(table) ? LLVMGetInitializer(table) : NULL;
    if (!entries || !LLVMIsAConstantArray(entries) ||
        LLVMGetElementType(LLVMTypeOf(entries)) != kiln_int_type(job, 32))
        return NULL;
    int count = LLVMGetNumOperands(entries);
    LLVMValueRef *addresses = kiln_new(job->arena, LLVMValueRef, count);
    for (int i = 0; i < count; i++)
        if (!(addresses[i] = address_in(LLVMGetOperand(entries, i), table)))
            return NULL;
    LLVMValueRef global =
        kiln_add_constant(job, LLVMConstArray2(kiln_pointer_type(job), addresses, count), "addresses");
    LLVMSetAlignment(global, kiln_align_of(job, kiln_pointer_type(job)));
    return global;
}

bool kiln_lower_relative_tables(struct kiln_job *job) {
    struct kiln_values calls = kiln_calls_to(job, "llvm.load.relative.i64"),
                       narrow = kiln_calls_to(job, "llvm.load.relative.i32");
    kiln_each(call, narrow)
        kiln_push(job->arena, &calls, call);
    kiln_each(call, calls) {
        LLVMValueRef addresses = add_addresses(job, LLVMGetOperand(call, 0)),
                     offset = LLVMGetOperand(call, 1);
        if (!addresses)
            continue;
        kiln_build_before(job, call);
        LLVMValueRef entry = LLVMBuildGEP2(job->builder, kiln_int_type(job, 16), addresses, &offset, 1, "");
        kiln_replace_and_erase(call, LLVMBuildLoad2(job->builder, kiln_pointer_type(job), entry, ""));
    }
    return calls.len;
}
