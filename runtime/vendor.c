#include "runtime/vendor.h"

#include <dlfcn.h>
#include <string.h>

kiln_status vendor_load(const char *what, const char *path, const struct vendor_symbol *symbols,
                        size_t count) {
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
