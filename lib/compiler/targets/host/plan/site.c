#include "targets/host/plan/site.h"

#include "ir/inspect.h"
#include "targets/host/kernel/step.h"

enum { MAX_DEPTH = 4 };

/* Whether it is a sum that is the same when its operands are extended first. */
static bool is_exact_sum(LLVMValueRef value, LLVMOpcode extension) {
    if (kiln_opcode(value) != LLVMAdd)
        return kiln_opcode(value) == LLVMOr && LLVMGetIsDisjoint(value);
    return kiln_bits_of(value) == 64 || (extension == LLVMZExt ? LLVMGetNUW(value) : LLVMGetNSW(value));
}

static void add_term(struct kiln_job *job, struct site *site, struct term term, unsigned depth) {
    int64_t constant;
    if (!term.extension && (LLVMIsASExtInst(term.index) || LLVMIsAZExtInst(term.index))) {
        term.extension = LLVMIsAZExtInst(term.index) && !LLVMGetNNeg(term.index) ? LLVMZExt : LLVMSExt;
        term.index = LLVMGetOperand(term.index, 0);
    }
    if (kiln_read_constant(term.index, &constant) && (constant >= 0 || term.extension != LLVMZExt)) {
        site->offset += (uint64_t)constant * term.scale;
    } else if (depth < MAX_DEPTH && LLVMIsAInstruction(term.index) &&
               is_exact_sum(term.index, term.extension)) {
        for (unsigned i = 0; i < 2; i++)
            add_term(job, site, (struct term){LLVMGetOperand(term.index, i), term.extension, term.scale},
                     depth + 1);
    } else {
        kiln_push(job->arena, &site->terms, term);
    }
}

struct site kiln_host_site(struct kiln_job *job, LLVMValueRef inst) {
    struct site site = {.inst = inst};
    if (!kiln_is_plain_access(inst))
        return site;
    site.size = kiln_size_of(job, kiln_access_type(inst));
    for (site.origin = kiln_address_of(inst); LLVMIsAGetElementPtrInst(site.origin);
         site.origin = LLVMGetOperand(site.origin, 0)) {
        struct gep_terms terms = kiln_gep_terms(job, site.origin);
        site.offset += (uint64_t)terms.constant;
        kiln_each(term, terms.variable)
            add_term(job, &site, (struct term){.index = term.index, .scale = term.scale}, 0);
    }
    return site;
}

bool kiln_host_differ_by_constant(const struct site *a, const struct site *b) {
    if (!a->origin || a->origin != b->origin || a->terms.len != b->terms.len)
        return false;
    kiln_each_at(term_index, term, a->terms) {
        const struct term *other = &b->terms.at[term_index];
        if (term.index != other->index || term.extension != other->extension || term.scale != other->scale)
            return false;
    }
    return true;
}

bool kiln_host_may_conflict(struct kiln_job *job, const struct site *a, const struct site *b) {
    if (!a->origin || !b->origin)
        return true;
    if (LLVMIsALoadInst(a->inst) && LLVMIsALoadInst(b->inst))
        return false;
    if (kiln_host_differ_by_constant(a, b))
        return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
    return !kiln_host_are_apart(job, a->origin, b->origin);
}
