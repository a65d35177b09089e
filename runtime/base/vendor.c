#include "runtime/base/vendor.h"

#include "runtime/base/objects.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

/* What a driver's thread needs of its stack for itself, and for the registers that it spills. */
enum { STACK_RESERVE = 256 << 10 };

static bool is_static_program(void) {
    const Elf64_Phdr *headers = (const Elf64_Phdr *)getauxval(AT_PHDR);
    for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
        if (headers[i].p_type == PT_INTERP)
            return false;
    return true;
}

kiln_status vendor_load(const char *what, const char *path, void *table, const char *names,
                        const bool *optional, size_t count) {
    /* The driver would bring a second C library with it, and crash when it starts a thread. */
    if (is_static_program())
        return kiln_set_error(KILN_UNAVAILABLE, "a program linked with -static cannot load the %s", what);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return kiln_set_error(KILN_UNAVAILABLE, "no %s: %s", what, dlerror());
    for (size_t i = 0; i < count; i++, names = nth_string(names, 1)) {
        void *function = dlsym(library, names);
        if (!function && !optional[i])
            return kiln_set_error(KILN_UNAVAILABLE, "the %s is too old: %s has no %s", what, path, names);
        memcpy((char *)table + i * sizeof function, &function, sizeof function);
    }
    return KILN_OK;
}

size_t vendor_stack_bytes(void) {
    pthread_attr_t defaults;
    size_t bytes = 0;
    if (pthread_attr_init(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &bytes);
        pthread_attr_destroy(&defaults);
    }
    return bytes;
}

kiln_status vendor_check_stack(const kiln_kernel *kernel, size_t item_bytes, size_t stack_bytes, size_t items,
                               size_t *room) {
    *room = (stack_bytes - smaller(STACK_RESERVE, stack_bytes / 2)) / larger(items, 1);
    if (item_bytes <= *room)
        return KILN_OK;
    return kiln_set_error(KILN_OUT_OF_RANGE,
                          "a work-item of '%s' has %zu bytes of private memory, and %s has room for %zu; "
                          "`ulimit -s` raises that",
                          kernel->signature.name, item_bytes, kernel->module->device->info.id, *room);
}

const char *vendor_llvmpipe_lacks(const char *version) {
    long major = strtol(version + strcspn(version, "0123456789"), NULL, 10);
    return major < 25 ? "loops of over 65,535 turns, which Mesa 25.0 has" : NULL;
}
