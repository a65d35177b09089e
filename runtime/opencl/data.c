/* The block that holds a module's variables, since not every driver takes variables in a program. */
#include "runtime/opencl/driver.h"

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

/* On a queue of its own, so that it waits for no other work and shows in no statistics. */
static kiln_status upload(const kiln_device *device, void *to, const void *from, size_t bytes) {
    cl_int error;
    cl_command_queue queue =
        opencl.clCreateCommandQueueWithProperties(device->native, opencl_state(device)->id, NULL, &error);
    TRY(opencl_check(error, "clCreateCommandQueueWithProperties"));
    cl_event event = NULL;
    kiln_status status = OPENCL_CALL(clEnqueueSVMMemcpy, queue, true, to, from, bytes, 0, NULL, &event);
    if (event)
        opencl.clReleaseEvent(event);
    opencl.clReleaseCommandQueue(queue);
    return status;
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

kiln_status opencl_load_data(kiln_device *device, const struct image *record, struct opencl_module *module) {
    struct kiln_data_record head = {0};
    TRY(read_head(record, &head));
    /* A driver need not align to more than its largest type. */
    size_t slack = head.align > KILN_MAX_ALIGN ? head.align : 0, bytes = larger(head.size, 1);
    if (bytes <= device->info.max_alloc_bytes)
        module->allocation =
            opencl.clSVMAlloc(device->native, CL_MEM_READ_WRITE, bytes + slack, KILN_MAX_ALIGN);
    if (!module->allocation)
        return kiln_set_error(KILN_OUT_OF_MEMORY, "%s has no room for %zu bytes of variables",
                              device->info.id, bytes);
    module->data = module->allocation + (-(uintptr_t)module->allocation & (head.align - 1));
    char *contents = new_object(bytes, "a module's variables");
    kiln_status status =
        contents ? relocate(record, &head, (uintptr_t)module->data, contents) : KILN_OUT_OF_MEMORY;
    if (status == KILN_OK)
        status = upload(device, module->data, contents, bytes);
    free(contents);
    return status;
}
