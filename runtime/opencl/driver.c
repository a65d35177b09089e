#include "runtime/opencl/driver.h"

#include "runtime/base/vendor.h"

#include <stdlib.h>

struct opencl_driver opencl;

/* It is of OpenCL 2.2, and the others of 2.1. */
#define IS_OPTIONAL(name)                    \
    (offsetof(struct opencl_driver, name) == \
     offsetof(struct opencl_driver, clSetProgramSpecializationConstant))

kiln_status opencl_start(void) {
#define AS_NAME(result, name, ...) #name "\0"
#define AS_OPTIONAL(result, name, ...) IS_OPTIONAL(name),
    static const bool optional[] = {OPENCL_FUNCTIONS(AS_OPTIONAL)};
    static bool started;
    if (started)
        return KILN_OK;
    const char *path = secure_getenv("KILN_OPENCL_LIBRARY");
    TRY(vendor_load("OpenCL library", path && *path ? path : "libOpenCL.so.1", &opencl,
                    OPENCL_FUNCTIONS(AS_NAME), optional, COUNT(optional)));
    started = true;
    return KILN_OK;
}

kiln_status opencl_check(cl_int error, const char *function) {
#define AS_ROW(name, value, status) {value, status},
#define AS_ERROR_NAME(name, value, status) #name "\0"
    static const struct {
        int16_t error;
        uint8_t status;
    } errors[] = {OPENCL_ERRORS(AS_ROW)};
    if (error == CL_SUCCESS)
        return KILN_OK;
    for (size_t i = 0; i < COUNT(errors); i++)
        if (errors[i].error == error)
            return kiln_set_error(errors[i].status, "%s failed with %s (%d)", function,
                                  nth_string(OPENCL_ERRORS(AS_ERROR_NAME), i), error);
    return kiln_set_error(KILN_DEVICE_ERROR, "%s failed with OpenCL error %d", function, error);
}
