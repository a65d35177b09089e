#include "openmp/table.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* What kiln_alloc aligns to, and what the host's objects are aligned to unless they ask for more. */
enum { DEVICE_ALIGN = 128, HOST_ALIGN = _Alignof(max_align_t) };

static uintptr_t start_of(const struct mapping *mapping) {
    return (uintptr_t)mapping->begin;
}

static uintptr_t end_of(const struct mapping *mapping) {
    return start_of(mapping) + (mapping->size ? mapping->size : 1);
}

/* Mappings that overlap compare as equal. */
static int compare_ranges(const void *a, const void *b) {
    return end_of(a) <= start_of(b) ? -1 : end_of(b) <= start_of(a);
}

static int compare_bases(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const struct mapping *)left)->base,
              b = (uintptr_t)((const struct mapping *)right)->base;
    return (a > b) - (a < b);
}

static struct mapping *found(void *node) {
    return node ? *(struct mapping **)node : NULL;
}

struct mapping *table_find(struct device *device, const void *begin, size_t size) {
    return found(
        tfind(&(struct mapping){.begin = (char *)begin, .size = size}, &device->mappings, compare_ranges));
}

struct mapping *table_find_base(struct device *device, const void *pointer) {
    struct mapping *mapping = pointer ? table_find(device, pointer, 0) : NULL;
    if (mapping || !pointer)
        return mapping;
    return found(tfind(&(struct mapping){.base = (char *)pointer}, &device->bases, compare_bases));
}

struct mapping *table_find_pointer(struct device *device, const void *pointer) {
    struct mapping *mapping = table_find_base(device, pointer);
    return mapping || !pointer ? mapping : table_find(device, (const char *)pointer - 1, 0);
}

bool mapping_holds(const struct mapping *mapping, const void *begin, size_t size) {
    uintptr_t offset = (uintptr_t)begin - start_of(mapping);
    return offset <= mapping->size && size <= mapping->size - offset;
}

char *mapping_translate(const struct mapping *mapping, const void *address) {
    return (char *)((uintptr_t)mapping->copy + ((uintptr_t)address - start_of(mapping)));
}

struct mapping *table_add(struct device *device, void *base, void *begin, size_t size, const char *name) {
    struct mapping *mapping = allocate_or_fail(1, sizeof *mapping);
    *mapping = (struct mapping){
        begin, size, base, .name = name, .place = device->place, .made_by = device->constructs};
    if (!tsearch(mapping, &device->mappings, compare_ranges) ||
        (base != begin && !tsearch(mapping, &device->bases, compare_bases)))
        fail_at(device->place, "the host has no memory left for OpenMP's tables");
    return mapping;
}

/* The copy of the base is aligned as well as any allocation, if the host's is aligned at all. */
void table_allocate(struct device *device, struct mapping *mapping) {
    size_t padding = (start_of(mapping) - (uintptr_t)mapping->base / HOST_ALIGN * HOST_ALIGN) % DEVICE_ALIGN;
    mapping->block = kiln_alloc_async(device->stream, padding + mapping->size);
    mapping->copy = mapping->block ? (char *)mapping->block + padding : NULL;
    device->copies_changed |= device->met_unattached;
}

void mapping_free(struct device *device, struct mapping *mapping) {
    if (!mapping)
        return;
    device->copies_changed |= mapping->is_searched;
    kiln_free_async(device->stream, mapping->block);
    free(mapping->attachments);
    free(mapping);
}

void table_remove(struct device *device, struct mapping *mapping) {
    tdelete(mapping, &device->mappings, compare_ranges);
    if (found(tfind(mapping, &device->bases, compare_bases)) == mapping)
        tdelete(mapping, &device->bases, compare_bases);
    mapping_free(device, mapping);
}

/* ---- Copies ---- */

struct part {
    size_t offset, size;
};

static struct part clip(const struct mapping *mapping, const void *begin, size_t size) {
    uintptr_t start = (uintptr_t)begin, end = start + size;
    start = start > start_of(mapping) ? start : start_of(mapping);
    end = end < end_of(mapping) ? end : end_of(mapping);
    bool is_needed = start < end && mapping->copy != mapping->begin;
    return (struct part){start - start_of(mapping), is_needed ? end - start : 0};
}

/* Puts one side's attached pointers into a copy of the part. */
static void patch(const struct mapping *mapping, struct part part, char *bytes, bool for_device) {
    for (size_t word = part.offset / sizeof(void *); word * sizeof(void *) < part.offset + part.size;
         word++) {
        const struct attachment *attachment = &mapping->attachments[word];
        size_t at = attachment->place ? (size_t)(attachment->place - mapping->begin) - part.offset : SIZE_MAX;
        if (at < part.size && sizeof(void *) <= part.size - at)
            memcpy(bytes + at, for_device ? (const void *)&attachment->value : attachment->place,
                   sizeof(void *));
    }
}

void mapping_upload(struct device *device, struct mapping *mapping, const void *begin, size_t size) {
    struct part part = clip(mapping, begin, size);
    if (!part.size)
        return;
    mapping->is_uploaded = true;
    device->copies_changed |= mapping->is_searched;
    char *patched = mapping->attachments ? allocate_or_fail(part.size, 1) : NULL;
    if (patched)
        patch(mapping, part, memcpy(patched, mapping->begin + part.offset, part.size), true);
    kiln_copy(device->stream, mapping->copy + part.offset, patched ? patched : mapping->begin + part.offset,
              part.size);
    free(patched);
}

void mapping_download(struct device *device, struct mapping *mapping, const void *begin, size_t size) {
    struct part part = clip(mapping, begin, size);
    if (!part.size)
        return;
    char *patched = mapping->attachments ? allocate_or_fail(part.size, 1) : NULL;
    kiln_copy(device->stream, patched ? patched : mapping->begin + part.offset, mapping->copy + part.offset,
              part.size);
    if (patched && kiln_stream_wait(device->stream) != KILN_OK) {
        kiln_stream_fail(device->stream);
    } else if (patched) {
        patch(mapping, part, patched, false);
        memcpy(mapping->begin + part.offset, patched, part.size);
    }
    free(patched);
}

static struct attachment *slot_for(const struct mapping *mapping, const char *place) {
    return &mapping->attachments[(size_t)(place - mapping->begin) / sizeof(void *)];
}

const struct attachment *mapping_attachment(const struct mapping *mapping, const char *place) {
    return mapping->attachments && slot_for(mapping, place)->place == place ? slot_for(mapping, place) : NULL;
}

static struct attachment *make_slot(struct mapping *mapping, const char *place) {
    if (!mapping->attachments)
        mapping->attachments =
            allocate_or_fail(mapping->size / sizeof(void *) + 1, sizeof(struct attachment));
    return slot_for(mapping, place);
}

void mapping_detach(struct mapping *mapping, const char *place) {
    *slot_for(mapping, place) = (struct attachment){0};
}

void mapping_hand_over(struct device *device, struct mapping *to, struct mapping *from, char *place) {
    *make_slot(to, place) = *slot_for(from, place);
    device->copies_changed |= to->is_searched;
    kiln_copy(device->stream, mapping_translate(to, place), mapping_translate(from, place), sizeof(void *));
    if (device->is_host && kiln_stream_wait(device->stream) != KILN_OK) /* strays.c reads the copy in place */
        kiln_stream_fail(device->stream);
}

void mapping_attach(struct device *device, struct mapping *mapping, struct attachment attachment) {
    if (mapping->copy == mapping->begin)
        return;
    struct attachment *slot = make_slot(mapping, attachment.place);
    bool is_there = slot->place == attachment.place && slot->value == attachment.value;
    *slot = attachment;
    if (is_there)
        return;
    device->copies_changed |= mapping->is_searched;
    kiln_copy(device->stream, mapping_translate(mapping, attachment.place), &attachment.value,
              sizeof(void *));
}
