/* Find the accesses of a block that take neighbouring fields of one element, and may be done together.
 *
 *   out[3 * i] = x; out[3 * i + 1] = y; out[3 * i + 2] = z;   ->   one pack: a shuffle and a wide store
 *   a[j[i]] + a[j[i] + 1]                                     ->   a run: one access for each lane, and shuffles
 *
 * Loads move up to the first of their pack, and stores down to the last. */
#include "targets/host/plan/packs.h"
#include "analysis/footprint.h"
#include "ir/inspect.h"
#include "targets/host/kernel/step.h"
#include "targets/host/plan/lanes.h"

enum { LOOKAHEAD = 64 }; /* accesses that are examined after a pack's first */

struct footprints KILN_LIST(struct footprint);

static bool may_join(const struct members *members, const struct footprint *first,
                     const struct footprint *access, int64_t stride) {
    int64_t offset = access->offset - first->offset;
    if (kiln_opcode(access->inst) != kiln_opcode(first->inst) || !kiln_differ_by_constant(first, access) ||
        kiln_access_type(access->inst) != kiln_access_type(first->inst) || offset % first->size)
        return false;
    kiln_each(member, *members)
        if (member.offset == offset || member.offset - offset >= stride || offset - member.offset >= stride)
            return false;
    return true;
}

/* Within one work-item. Different items do not touch what each other write. */
static bool may_conflict(struct kiln_job *job, const struct footprint *a, const struct footprint *b) {
    if (!a->origin || !b->origin)
        return true;
    if (LLVMIsALoadInst(a->inst) && LLVMIsALoadInst(b->inst))
        return false;
    if (kiln_differ_by_constant(a, b))
        return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
    return !kiln_host_are_apart(job, a->origin, b->origin);
}

/* A pack's last store also does the earlier ones, which the load might not pass otherwise. */
static bool stops_load(struct kiln_job *job, const struct kiln_map *packs, const struct footprint *passed,
                       const struct footprint *load) {
    const struct pack *pack = LLVMIsAStoreInst(passed->inst) ? kiln_map_get(packs, passed->inst) : NULL;
    if (!pack || pack->members.at[pack->members.len - 1].inst != passed->inst)
        return may_conflict(job, passed, load);
    kiln_each(member, pack->members) {
        struct footprint store = kiln_footprint_of(job, member.inst);
        if (may_conflict(job, &store, load))
            return true;
    }
    return false;
}

static struct members collect(struct kiln_job *job, const struct kiln_map *packs,
                              const struct footprints *accesses, size_t start, int64_t stride) {
    const struct footprint *first = &accesses->at[start];
    bool loads = LLVMIsALoadInst(first->inst);
    struct members members = {0};
    struct KILN_LIST(const struct footprint *) joined = {0}, passed = {0};
    for (size_t i = start; i < accesses->len && i <= start + LOOKAHEAD; i++) {
        const struct footprint *access = &accesses->at[i];
        bool joins = !kiln_map_get(packs, access->inst) && may_join(&members, first, access, stride);
        if (loads)
            kiln_each(other, passed)
                joins = joins && !stops_load(job, packs, other, access);
        if (joins) {
            kiln_push(job->arena, &members, {access->inst, access->offset - first->offset});
            kiln_push(job->arena, &joined, access);
            continue;
        }
        kiln_each(member, joined)
            if (!access->origin || (!loads && may_conflict(job, member, access)))
                return members;
        kiln_push(job->arena, &passed, access);
    }
    return members;
}

/* The fields of elements that lie one after another. */
static struct pack find_fields(const struct flow *flow, const struct kiln_map *packs,
                               const struct footprints *accesses, size_t start) {
    const struct footprint *access = &accesses->at[start];
    int64_t stride = kiln_shape_of(flow, kiln_address_of(access->inst)).stride;
    if (stride <= access->size || stride % access->size || stride > MAX_PACK * access->size)
        return (struct pack){0};
    struct pack pack = {.members = collect(flow->job, packs, accesses, start, stride)};
    /* A wide load may read the fields in between, but a wide store may not write them. */
    bool pays = LLVMIsALoadInst(access->inst) ? (int64_t)pack.members.len * 4 * access->size >= stride
                                              : (int64_t)pack.members.len * access->size == stride;
    return pays ? pack : (struct pack){0};
}

static struct pack find_run(const struct flow *flow, const struct kiln_map *packs,
                            const struct footprints *accesses, size_t start) {
    const struct footprint *access = &accesses->at[start];
    if (!kiln_vector_is_apart(flow, access->inst) ||
        LLVMGetTypeKind(kiln_access_type(access->inst)) == LLVMPointerTypeKind)
        return (struct pack){0};
    for (size_t count = MAX_RUN; count > 1; count /= 2) {
        if (count * access->size > MAX_RUN_BYTES)
            continue;
        struct members members = collect(flow->job, packs, accesses, start, (int64_t)count * access->size);
        /* An aligned load may take in an element that nothing uses, as after the x, y and z of a float4. */
        bool is_padded = members.len == count - 1 && count == MAX_RUN && LLVMIsALoadInst(access->inst) &&
                         LLVMGetAlignment(access->inst) >= count * access->size;
        kiln_each(member, members)
            is_padded &= member.offset >= 0;
        if (members.len == count || is_padded)
            return (struct pack){members, count};
    }
    return (struct pack){0};
}

static void find_in_block(const struct flow *flow, LLVMBasicBlockRef block, struct kiln_map *packs) {
    struct kiln_job *job = flow->job;
    struct footprints accesses = {0};
    kiln_each_in_block(inst, block)
        if (LLVMIsALoadInst(inst) || kiln_has_effect(inst) ||
            (LLVMIsACallInst(inst) && !kiln_is_pure_call(inst) && !kiln_is_annotation(inst)))
            kiln_push(job->arena, &accesses, kiln_footprint_of(job, inst));

    kiln_each_at(index, access, accesses) {
        if (!access.origin || kiln_map_get(packs, access.inst) ||
            !kiln_packs_into_vectors(job, kiln_access_type(access.inst)))
            continue;
        struct pack *pack = kiln_new(job->arena, struct pack, 1);
        *pack = find_fields(flow, packs, &accesses, index);
        if (!pack->members.len)
            *pack = find_run(flow, packs, &accesses, index);
        kiln_each(member, pack->members)
            kiln_map_put(job->arena, packs, member.inst, pack);
    }
}

struct kiln_map kiln_vector_find_packs(const struct flow *flow) {
    struct kiln_map packs = {0};
    kiln_each(node, flow->nodes)
        if (!node->is_loop)
            find_in_block(flow, node->block, &packs);
    return packs;
}
