#include "runtime/base/data.h"

#include <stdlib.h>

static kiln_status fail_damaged(void) {
    return kiln_set_error(KILN_BAD_IMAGE, "the bundle is damaged: the record of its variables is malformed");
}

/* Fills the first bytes of `contents`, which has the block's size. */
static kiln_status relocate(const struct image *record, const struct kiln_data_record *head, uint64_t address,
                            char *contents) {
    const char *offsets = (const char *)record->bytes + sizeof *head;
    size_t offset_bytes = head->address_count * sizeof(uint64_t);
    memcpy(contents, offsets + offset_bytes, record->size - sizeof *head - offset_bytes);
    for (size_t i = 0; i < head->address_count; i++) {
        uint64_t offset, value;
        memcpy(&offset, offsets + i * sizeof offset, sizeof offset);
        if (head->size < sizeof value || offset > head->size - sizeof value)
            return fail_damaged();
        memcpy(&value, contents + offset, sizeof value);
        value += address;
        memcpy(contents + offset, &value, sizeof value);
    }
    return KILN_OK;
}

static kiln_status read_head(const struct image *record, struct kiln_data_record *head) {
    if (record->size < sizeof *head)
        return fail_damaged();
    memcpy(head, record->bytes, sizeof *head);
    size_t rest = record->size - sizeof *head;
    if (head->address_count > rest / sizeof(uint64_t) ||
        rest - head->address_count * sizeof(uint64_t) > head->size || __builtin_popcountl(head->align) != 1 ||
        head->align > INT32_MAX)
        return fail_damaged();
    return KILN_OK;
}

static kiln_status load(kiln_device *device, const struct image *record, data_upload *upload,
                        struct data_block *block) {
    struct kiln_data_record head = {0};
    TRY(read_head(record, &head));
    /* A platform aligns to no more than that. */
    size_t slack = head.align > KILN_MAX_ALIGN ? head.align : 0, bytes = larger(head.size, 1);
    struct region region = {.size = bytes + slack, .kind = MEMORY_DEVICE, .device = device};
    if (bytes > device->info.max_alloc_bytes || device->backend->alloc(&region, region.size) != KILN_OK)
        return kiln_set_error(KILN_OUT_OF_MEMORY, "%s has no room for %zu bytes of variables",
                              device->info.id, bytes);
    *block = (struct data_block){region, region.base + (-(uintptr_t)region.base & (head.align - 1))};
    char *contents = new_object(bytes, "a module's variables");
    kiln_status status =
        contents ? relocate(record, &head, (uintptr_t)block->start, contents) : KILN_OUT_OF_MEMORY;
    if (status == KILN_OK)
        status = upload(device, block->start, contents, bytes);
    free(contents);
    return status;
}

kiln_status data_load(const kiln_module *module, enum kiln_record_kind kind, data_upload *upload,
                      struct data_block *block) {
    for (size_t i = 0; i < module->bundle.image_count; i++) {
        const struct image *record = &module->bundle.images[i];
        if (record->kind == KILN_RECORD_DATA && record->variant == kind)
            return load(module->device, record, upload, block);
    }
    return KILN_OK;
}

void data_free(const struct data_block *block) {
    if (block->start)
        block->allocation.device->backend->release(&block->allocation);
}
