/* What the OpenCL loader opens in place of an unpacked rusticl. It is linked to rusticl and to all the
 * libraries that came with it. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* rusticl reads libclc from a fixed path, so its import of open64 is renamed to this. */
int pen64(const char *path, int flags, ...) {
    static const char fixed[] = "/usr/lib/clc/";
    Dl_info self;
    if (strncmp(path, fixed, strlen(fixed)) == 0 && dladdr(fixed, &self)) {
        char moved[4096];
        int folder = strrchr(self.dli_fname, '/') - self.dli_fname;
        snprintf(moved, sizeof moved, "%.*s%s", folder, self.dli_fname, path);
        return open(moved, flags);
    }
    va_list rest;
    va_start(rest, flags);
    mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return open(path, flags, mode);
}
