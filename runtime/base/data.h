/* The block that holds an image's variables, as a KILN_RECORD_DATA describes it. No input is trusted. */
#ifndef KILN_RUNTIME_DATA_H
#define KILN_RUNTIME_DATA_H

#include "runtime/base/objects.h"

/* Writes to the block, and waits for that. It waits for no other work, and shows in no statistics. */
typedef kiln_status data_upload(kiln_device *device, void *to, const void *from, size_t bytes);

struct data_block {
    struct region allocation; /* straight from the platform */
    char *start;              /* NULL if the image has no variables */
};

/* Allocates and fills the block for the module's images of that kind. data_free follows, even after a failure. */
kiln_status data_load(const kiln_module *module, enum kiln_record_kind kind, data_upload *upload,
                      struct data_block *block);
void data_free(const struct data_block *block);

#endif
