/* Loads a vendor's library at run time, so that Kiln builds and starts without it. */
#ifndef KILN_RUNTIME_VENDOR_H
#define KILN_RUNTIME_VENDOR_H

#include <kiln/runtime.h>
#include <stdbool.h>

struct vendor_symbol {
    const char *name;
    void *slot; /* the function pointer to set */
    bool optional;
};

/* `what` names the library in messages. It stays loaded, as drivers start threads of their own. */
kiln_status vendor_load(const char *what, const char *path, const struct vendor_symbol *symbols,
                        size_t count);

#endif
