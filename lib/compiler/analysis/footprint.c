#include "analysis/footprint.h"

#include "ir/address.h"
#include "ir/inspect.h"

enum { MAX_DEPTH = 4 };

/* Whether it is a sum that is the same when its operands are extended first. */
static bool is_exact_sum(LLVMValueRef value, LLVMOpcode extension) {
    if (kiln_opcode(value) != LLVMAdd)
        return kiln_is_addition(value);
    return kiln_bits_of(value) == 64 || (extension == LLVMZExt ? LLVMGetNUW(value) : LLVMGetNSW(value));
}

static void add_term(struct kiln_job *job, struct footprint *footprint, struct footprint_term term,
                     unsigned depth) {
    int64_t constant;
    if (!term.extension && kiln_is_extension(term.index)) {
        term.extension = LLVMIsAZExtInst(term.index) && !LLVMGetNNeg(term.index) ? LLVMZExt : LLVMSExt;
        term.index = LLVMGetOperand(term.index, 0);
    }
    if (kiln_read_constant(term.index, &constant) && (constant >= 0 || term.extension != LLVMZExt)) {
        footprint->offset += (uint64_t)constant * term.scale;
    } else if (depth < MAX_DEPTH && LLVMIsAInstruction(term.index) &&
               is_exact_sum(term.index, term.extension)) {
        for (unsigned i = 0; i < 2; i++)
            add_term(job, footprint,
                     (struct footprint_term){LLVMGetOperand(term.index, i), term.extension, term.scale},
                     depth + 1);
    } else {
        kiln_push(job->arena, &footprint->terms, term);
    }
}

struct footprint kiln_footprint_of(struct kiln_job *job, LLVMValueRef inst) {
    struct footprint footprint = {.inst = inst};
    if (!kiln_is_plain_access(inst))
        return footprint;
    footprint.size = kiln_size_of(job, kiln_access_type(inst));
    for (footprint.origin = kiln_address_of(inst); LLVMIsAGetElementPtrInst(footprint.origin);
         footprint.origin = LLVMGetOperand(footprint.origin, 0)) {
        struct gep_terms terms = kiln_gep_terms(job, footprint.origin);
        footprint.offset += (uint64_t)terms.constant;
        kiln_each(term, terms.variable)
            add_term(job, &footprint, (struct footprint_term){.index = term.index, .scale = term.scale}, 0);
    }
    return footprint;
}

bool kiln_differ_by_constant(const struct footprint *a, const struct footprint *b) {
    if (!a->origin || a->origin != b->origin || a->terms.len != b->terms.len)
        return false;
    kiln_each_at(term_index, term, a->terms) {
        const struct footprint_term *other = &b->terms.at[term_index];
        if (term.index != other->index || term.extension != other->extension || term.scale != other->scale)
            return false;
    }
    return true;
}
