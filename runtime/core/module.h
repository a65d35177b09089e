/* What programs need of modules. */
#ifndef KILN_RUNTIME_MODULE_H
#define KILN_RUNTIME_MODULE_H

#include "runtime/base/objects.h"

/* Reads and loads module->bundle from `bytes`. The caller frees the module if this fails. */
kiln_status module_open(kiln_module *module, const void *bytes, size_t size);
void module_free(kiln_module *module);
/* Needs the device's load_lock. */
kiln_kernel *module_kernel_by_id(kiln_module *module, const char *id);

#endif
