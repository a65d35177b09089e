/* Find the accesses of a block that take neighbouring fields of one element, and may be done together.
 *
 *   out[3 * i] = x; out[3 * i + 1] = y; out[3 * i + 2] = z;   ->   one bundle: a shuffle and a wide store
 *
 * Loads move up to the first of their bundle, and stores down to the last. */
#include "host/vector.h"

enum { LOOKAHEAD = 64 }; /* accesses that are examined after a bundle's first */

/* An address as origin + terms + offset, with as much as possible in the offset. */
struct term {
    LLVMValueRef index;
    LLVMOpcode extension;
    int64_t scale;
};
struct site {
    LLVMValueRef inst, origin; /* no origin for a call or an atomic operation */
    struct KILN_LIST(struct term) terms;
    int64_t offset, size;
};
struct sites KILN_LIST(struct site);

static void add_term(struct kiln_job *job, struct site *site, struct gep_term gep_term) {
    struct term term = {.index = gep_term.index, .scale = gep_term.scale};
    if (LLVMIsASExtInst(term.index) || LLVMIsAZExtInst(term.index)) {
        term.extension = LLVMIsAZExtInst(term.index) && !LLVMGetNNeg(term.index) ? LLVMZExt : LLVMSExt;
        term.index = LLVMGetOperand(term.index, 0);
    }
    int64_t constant;
    while (LLVMIsABinaryOperator(term.index) &&
           kiln_host_constant(LLVMGetOperand(term.index, 1), &constant)) {
        LLVMValueRef sum = term.index;
        bool is_exact = kiln_opcode(sum) == LLVMAdd
                            ? kiln_host_bits(sum) == 64 ||
                                  (term.extension == LLVMZExt ? LLVMGetNUW(sum) : LLVMGetNSW(sum))
                            : kiln_opcode(sum) == LLVMOr && LLVMGetIsDisjoint(sum);
        if (!is_exact || (constant < 0 && term.extension == LLVMZExt))
            break;
        site->offset += (uint64_t)constant * term.scale;
        term.index = LLVMGetOperand(sum, 0);
    }
    kiln_push(job->arena, &site->terms, term);
}

static struct site site_of(struct kiln_job *job, LLVMValueRef inst) {
    struct site site = {.inst = inst};
    if (!kiln_host_is_plain_access(inst))
        return site;
    site.size = kiln_size_of(job, kiln_host_access_type(inst));
    for (site.origin = kiln_host_address(inst); LLVMIsAGetElementPtrInst(site.origin);
         site.origin = LLVMGetOperand(site.origin, 0)) {
        struct gep_terms terms = kiln_host_gep_terms(job, site.origin);
        site.offset += (uint64_t)terms.constant;
        kiln_each(term, terms.variable)
            add_term(job, &site, term);
    }
    return site;
}

static bool differ_by_constant(const struct site *a, const struct site *b) {
    if (!a->origin || a->origin != b->origin || a->terms.len != b->terms.len)
        return false;
    kiln_each(term, a->terms) {
        const struct term *other = &b->terms.at[term_index];
        if (term.index != other->index || term.extension != other->extension || term.scale != other->scale)
            return false;
    }
    return true;
}

/* Within one work-item. Different items do not touch what each other write. */
static bool may_conflict(struct kiln_job *job, const struct site *a, const struct site *b) {
    if (!a->origin || !b->origin)
        return true;
    if (LLVMIsALoadInst(a->inst) && LLVMIsALoadInst(b->inst))
        return false;
    if (differ_by_constant(a, b))
        return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
    return !kiln_host_are_apart(job, a->origin, b->origin);
}

static bool may_join(const struct bundle *bundle, const struct site *first, const struct site *site,
                     int64_t stride) {
    int64_t offset = site->offset - first->offset;
    if (kiln_opcode(site->inst) != kiln_opcode(first->inst) || !differ_by_constant(first, site) ||
        kiln_host_access_type(site->inst) != kiln_host_access_type(first->inst) || offset % first->size)
        return false;
    kiln_each(member, *bundle)
        if (member.offset == offset || member.offset - offset >= stride || offset - member.offset >= stride)
            return false;
    return true;
}

static struct bundle collect(struct kiln_job *job, const struct kiln_map *bundles, const struct sites *sites,
                             size_t start, int64_t stride) {
    const struct site *first = &sites->at[start];
    bool loads = LLVMIsALoadInst(first->inst);
    struct bundle bundle = {0};
    struct KILN_LIST(const struct site *) joined = {0}, passed = {0};
    for (size_t i = start; i < sites->len && i <= start + LOOKAHEAD; i++) {
        const struct site *site = &sites->at[i];
        bool joins = !kiln_map_get(bundles, site->inst) && may_join(&bundle, first, site, stride);
        if (loads)
            kiln_each(other, passed)
                joins = joins && !may_conflict(job, other, site);
        if (joins) {
            kiln_push(job->arena, &bundle, {site->inst, site->offset - first->offset});
            kiln_push(job->arena, &joined, site);
            continue;
        }
        kiln_each(member, joined)
            if (!site->origin || (!loads && may_conflict(job, member, site)))
                return bundle;
        kiln_push(job->arena, &passed, site);
    }
    return bundle;
}

static void find_in_block(const struct flow *flow, LLVMBasicBlockRef block, struct kiln_map *bundles) {
    struct kiln_job *job = flow->job;
    struct sites sites = {0};
    kiln_each_in_block(inst, block)
        if (LLVMIsALoadInst(inst) || kiln_host_has_effect(inst) ||
            (LLVMIsACallInst(inst) && !kiln_host_is_pure_call(inst) && !kiln_host_is_annotation(inst)))
            kiln_push(job->arena, &sites, site_of(job, inst));

    kiln_each(site, sites) {
        if (!site.origin || kiln_map_get(bundles, site.inst) ||
            !kiln_host_packs_into_vectors(job, kiln_host_access_type(site.inst)))
            continue;
        int64_t stride = kiln_host_shape(flow, kiln_host_address(site.inst)).stride;
        if (stride <= site.size || stride % site.size || stride > MAX_BUNDLE * site.size)
            continue;
        struct bundle *bundle = kiln_new(job->arena, struct bundle, 1);
        *bundle = collect(job, bundles, &sites, site_index, stride);
        /* A wide load may read the fields in between, but a wide store may not write them. */
        bool pays = LLVMIsALoadInst(site.inst) ? (int64_t)bundle->len * 4 * site.size >= stride
                                               : (int64_t)bundle->len * site.size == stride;
        kiln_each(member, *bundle)
            if (pays)
                kiln_map_put(job->arena, bundles, member.inst, bundle);
    }
}

struct kiln_map kiln_vector_find_bundles(const struct flow *flow) {
    struct kiln_map bundles = {0};
    kiln_each(node, flow->nodes)
        if (!node->is_loop)
            find_in_block(flow, node->block, &bundles);
    return bundles;
}
