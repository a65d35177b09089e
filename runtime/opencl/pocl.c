/* What sets PoCL apart from other drivers. rewrite.c has the workarounds for its compiler. */
#include "runtime/opencl/driver.h"

#include <stdlib.h>

/* Set by PoCL 7.1 for its own copy of hwloc, which has read it by the time that PoCL has started. */
#define PLUGINS_VARIABLE "HWLOC_PLUGINS_PATH"

bool opencl_is_pocl(cl_platform_id platform) {
    char name[256] = "";
    opencl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    return strcmp(name, "Portable Computing Language") == 0;
}

kiln_status opencl_keeping_environment(kiln_status (*ask_drivers)(void)) {
    const char *value = getenv(PLUGINS_VARIABLE);
    char *before = value ? strdup(value) : NULL;
    if (value && !before)
        return fail_no_memory("starting OpenCL");
    kiln_status status = ask_drivers();
    value = getenv(PLUGINS_VARIABLE);
    if (value && !before)
        unsetenv(PLUGINS_VARIABLE);
    else if (value && strcmp(value, before) != 0)
        setenv(PLUGINS_VARIABLE, before, true);
    free(before);
    return status;
}
