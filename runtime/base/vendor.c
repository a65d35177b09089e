#include "runtime/base/vendor.h"

#include <dlfcn.h>
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

static bool is_static_program(void) {
    const Elf64_Phdr *headers = (const Elf64_Phdr *)getauxval(AT_PHDR);
    for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
        if (headers[i].p_type == PT_INTERP)
            return false;
    return true;
}

kiln_status vendor_load(const char *what, const char *path, const struct vendor_symbol *symbols,
                        size_t count) {
    /* The driver would bring a second C library with it, and crash when it starts a thread. */
    if (is_static_program())
        return kiln_set_error(KILN_UNAVAILABLE, "a program linked with -static cannot load the %s", what);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return kiln_set_error(KILN_UNAVAILABLE, "no %s: %s", what, dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function && !symbols[i].optional)
            return kiln_set_error(KILN_UNAVAILABLE, "the %s is too old: %s has no %s", what, path,
                                  symbols[i].name);
        memcpy(symbols[i].slot, &function, sizeof function);
    }
    return KILN_OK;
}
