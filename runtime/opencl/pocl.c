/* Workarounds for PoCL 7.1. It takes these settings only from the state of the whole process. */
#include "runtime/opencl/driver.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* Room for the compiler's limit of 512 KB in each of 1,024 work-items. Pages that are never touched cost nothing. */
enum { GROUP_STACK_BYTES = 520 << 20 };

/* Returns the size that new threads had before. */
static size_t set_default_stack(size_t bytes) {
    pthread_attr_t defaults;
    size_t before = 0;
    if (pthread_getattr_default_np(&defaults) != 0)
        return before;
    pthread_attr_getstacksize(&defaults, &before);
    if (pthread_attr_setstacksize(&defaults, bytes) == 0)
        pthread_setattr_default_np(&defaults);
    pthread_attr_destroy(&defaults);
    return before;
}

/* PoCL keeps the private memory of a whole group on the stack of one of its threads, and never checks that
 * it fits. It starts those threads when it is first asked for devices. */
kiln_status opencl_with_large_stacks(kiln_status (*find_devices)(void)) {
    struct rlimit space;
    /* Under a limit on address space, such stacks would take what the program needs. */
    if (getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur != RLIM_INFINITY)
        return find_devices();
    size_t usual = set_default_stack(GROUP_STACK_BYTES);
    kiln_status status = find_devices();
    set_default_stack(usual);
    return status;
}

/* PoCL's default way of compiling barriers aborts on some that stand under conditions, and gives wrong
 * results for some addresses that live across one. Its continuation-based method has neither fault.
 * In a kernel without barriers it adds its own to loops that it takes every item to run, and is wrong about
 * some inside other loops. */
void opencl_choose_pocl_method(cl_device_id id) {
    char version[1024] = "";
    opencl.clGetDeviceInfo(id, CL_DEVICE_VERSION, sizeof version, version, NULL);
    if (!strstr(version, "PoCL"))
        return;
    setenv("POCL_WORK_GROUP_METHOD", "cbs", false);
    setenv("POCL_FORCE_PARALLEL_OUTER_LOOP", "0", false);
}
