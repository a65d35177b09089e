/* Find the accesses of a block that take neighbouring fields of one element, and may be done together.
 *
 *   out[3 * i] = x; out[3 * i + 1] = y; out[3 * i + 2] = z;   ->   one pack: a shuffle and a wide store
 *   a[j[i]] + a[j[i] + 1]                                     ->   a run: one access for each lane, and shuffles
 *
 * Loads move up to the first of their pack, and stores down to the last. */
#include "targets/host/plan/packs.h"
#include "ir/inspect.h"
#include "targets/host/plan/lanes.h"
#include "targets/host/plan/site.h"

enum { LOOKAHEAD = 64 }; /* accesses that are examined after a pack's first */

struct sites KILN_LIST(struct site);

static bool may_join(const struct members *members, const struct site *first, const struct site *site,
                     int64_t stride) {
    int64_t offset = site->offset - first->offset;
    if (kiln_opcode(site->inst) != kiln_opcode(first->inst) || !kiln_host_differ_by_constant(first, site) ||
        kiln_access_type(site->inst) != kiln_access_type(first->inst) || offset % first->size)
        return false;
    kiln_each(member, *members)
        if (member.offset == offset || member.offset - offset >= stride || offset - member.offset >= stride)
            return false;
    return true;
}

/* A pack's last store also does the earlier ones, which the load might not pass otherwise. */
static bool stops_load(struct kiln_job *job, const struct kiln_map *packs, const struct site *passed,
                       const struct site *load) {
    const struct pack *pack = LLVMIsAStoreInst(passed->inst) ? kiln_map_get(packs, passed->inst) : NULL;
    if (!pack || pack->members.at[pack->members.len - 1].inst != passed->inst)
        return kiln_host_may_conflict(job, passed, load);
    kiln_each(member, pack->members) {
        struct site store = kiln_host_site(job, member.inst);
        if (kiln_host_may_conflict(job, &store, load))
            return true;
    }
    return false;
}

static struct members collect(struct kiln_job *job, const struct kiln_map *packs, const struct sites *sites,
                              size_t start, int64_t stride) {
    const struct site *first = &sites->at[start];
    bool loads = LLVMIsALoadInst(first->inst);
    struct members members = {0};
    struct KILN_LIST(const struct site *) joined = {0}, passed = {0};
    for (size_t i = start; i < sites->len && i <= start + LOOKAHEAD; i++) {
        const struct site *site = &sites->at[i];
        bool joins = !kiln_map_get(packs, site->inst) && may_join(&members, first, site, stride);
        if (loads)
            kiln_each(other, passed)
                joins = joins && !stops_load(job, packs, other, site);
        if (joins) {
            kiln_push(job->arena, &members, {site->inst, site->offset - first->offset});
            kiln_push(job->arena, &joined, site);
            continue;
        }
        kiln_each(member, joined)
            if (!site->origin || (!loads && kiln_host_may_conflict(job, member, site)))
                return members;
        kiln_push(job->arena, &passed, site);
    }
    return members;
}

/* The fields of elements that lie one after another. */
static struct pack find_fields(const struct flow *flow, const struct kiln_map *packs,
                               const struct sites *sites, size_t start) {
    const struct site *site = &sites->at[start];
    int64_t stride = kiln_shape_of(flow, kiln_address_of(site->inst)).stride;
    if (stride <= site->size || stride % site->size || stride > MAX_PACK * site->size)
        return (struct pack){0};
    struct pack pack = {.members = collect(flow->job, packs, sites, start, stride)};
    /* A wide load may read the fields in between, but a wide store may not write them. */
    bool pays = LLVMIsALoadInst(site->inst) ? (int64_t)pack.members.len * 4 * site->size >= stride
                                            : (int64_t)pack.members.len * site->size == stride;
    return pays ? pack : (struct pack){0};
}

static struct pack find_run(const struct flow *flow, const struct kiln_map *packs, const struct sites *sites,
                            size_t start) {
    const struct site *site = &sites->at[start];
    if (!kiln_vector_is_apart(flow, site->inst) ||
        LLVMGetTypeKind(kiln_access_type(site->inst)) == LLVMPointerTypeKind)
        return (struct pack){0};
    for (size_t count = MAX_RUN; count > 1; count /= 2) {
        if (count * site->size > MAX_RUN_BYTES)
            continue;
        struct members members = collect(flow->job, packs, sites, start, (int64_t)count * site->size);
        if (members.len == count)
            return (struct pack){.members = members, .is_run = true};
    }
    return (struct pack){0};
}

static void find_in_block(const struct flow *flow, LLVMBasicBlockRef block, struct kiln_map *packs) {
    struct kiln_job *job = flow->job;
    struct sites sites = {0};
    kiln_each_in_block(inst, block)
        if (LLVMIsALoadInst(inst) || kiln_has_effect(inst) ||
            (LLVMIsACallInst(inst) && !kiln_is_pure_call(inst) && !kiln_is_annotation(inst)))
            kiln_push(job->arena, &sites, kiln_host_site(job, inst));

    kiln_each_at(site_index, site, sites) {
        if (!site.origin || kiln_map_get(packs, site.inst) ||
            !kiln_packs_into_vectors(job, kiln_access_type(site.inst)))
            continue;
        struct pack *pack = kiln_new(job->arena, struct pack, 1);
        *pack = find_fields(flow, packs, &sites, site_index);
        if (!pack->members.len)
            *pack = find_run(flow, packs, &sites, site_index);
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
