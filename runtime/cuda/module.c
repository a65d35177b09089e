/* CUDA modules, kernels and launches. */
#include "runtime/cuda/driver.h"

#include <stdio.h>
#include <stdlib.h>

/* ---- Choosing and loading an image ---- */

/* Higher is better, and 0 cannot run. A cubin needs no compiling, but runs only within its major version;
 * PTX runs on anything from its own architecture on. */
static unsigned rank(const struct image *image, unsigned architecture) {
    if (image->variant > architecture)
        return 0;
    if (image->kind == KILN_RECORD_CUBIN && (!image->variant || image->variant / 10 == architecture / 10))
        return architecture + 2 + image->variant;
    return image->kind == KILN_RECORD_PTX ? 1 + image->variant : 0;
}

static const struct image *best_below(const struct bundle *bundle, unsigned architecture, unsigned ceiling) {
    const struct image *best = NULL;
    for (const struct image *image = bundle->images; image < bundle->images + bundle->image_count; image++)
        if (rank(image, architecture) < ceiling &&
            rank(image, architecture) > (best ? rank(best, architecture) : 0))
            best = image;
    return best;
}

/* PTX 7.0 came with CUDA 11.0, and so on, but for a version that CUDA 12.6 left out. */
static int oldest_driver_for(const struct image *image) {
    const char *directive = image->kind == KILN_RECORD_PTX ? strstr(image->bytes, "\n.version") : NULL;
    if (!directive)
        return CUDA_OLDEST_DRIVER;
    char *dot;
    long major = strtol(directive + strlen("\n.version"), &dot, 10),
         minor = *dot ? strtol(dot + 1, NULL, 10) : 0;
    return (int)((major + 4) * 1000 + (minor + (major == 8 && minor >= 6)) * 10);
}

bool cuda_can_run(unsigned architecture, const struct bundle *bundle) {
    for (const struct image *image = bundle->images; image < bundle->images + bundle->image_count; image++)
        if (rank(image, architecture) > 0 && oldest_driver_for(image) <= cuda.version)
            return true;
    return false;
}

static kiln_status load_image(kiln_module *module, const struct image *image) {
    char log[2048] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    CUmodule loaded;
    kiln_status status = CUDA_CALL_ON(module->device, cuModuleLoadDataEx, &loaded, image->bytes,
                                      COUNT(options), options, values);
    if (status != KILN_OK)
        return kiln_set_error(status, "%s (%s, CUDA %d.%d) refused the %s: %s%s%s", module->device->info.id,
                              module->device->info.architecture, cuda.version / 1000,
                              cuda.version % 1000 / 10, image_kind_name(image->kind), kiln_last_error(),
                              *log ? "\n" : "", log);
    module->native = loaded;
    return KILN_OK;
}

static kiln_status fail_no_fit(const kiln_module *module, unsigned architecture) {
    const struct bundle *bundle = &module->bundle;
    const struct image *other = NULL;
    for (const struct image *image = bundle->images; image < bundle->images + bundle->image_count; image++)
        if (image->kind == KILN_RECORD_PTX && (!other || image->variant < other->variant))
            other = image;
    if (!other && !(other = bundle_image(bundle, KILN_RECORD_CUBIN)))
        return fail_no_image(module, "PTX or cubin");
    return kiln_set_error(
        KILN_UNSUPPORTED, "%s is sm_%u, and cannot run %s for sm_%u; build with --arch=sm_%u",
        module->device->info.id, architecture, image_kind_name(other->kind), other->variant, architecture);
}

/* A driver may be too old for an image that suits its GPU, so a refusal moves on to the next best. */
kiln_status cuda_module_load(kiln_module *module) {
    unsigned architecture = ((struct cuda_device *)module->device->state)->architecture;
    const struct image *image = best_below(&module->bundle, architecture, UINT32_MAX);
    if (!image)
        return fail_no_fit(module, architecture);
    struct failure before;
    failure_save(&before);
    while (load_image(module, image) != KILN_OK) {
        image = best_below(&module->bundle, architecture, rank(image, architecture));
        if (!image || kiln_last_status() == KILN_OUT_OF_MEMORY)
            return kiln_last_status();
    }
    failure_restore(&before);
    return KILN_OK;
}

void cuda_module_unload(kiln_module *module) {
    IN_CONTEXT(module->device, cuda.cuModuleUnload(module->native));
}

kiln_status cuda_find_variable(kiln_module *module, const char *name, struct region *region) {
    CUdeviceptr start;
    TRY(CUDA_CALL_ON(module->device, cuModuleGetGlobal, &start, &region->size, module->native, name));
    region->base = (char *)(uintptr_t)start;
    return KILN_OK;
}

/* ---- Kernels ---- */

kiln_status cuda_kernel_open(kiln_kernel *kernel) {
    kiln_device *device = kernel->module->device;
    const char *name = kernel->signature.name;
    CUfunction function;
    kiln_status status = CUDA_CALL_ON(device, cuModuleGetFunction, &function, kernel->module->native, name);
    if (status == KILN_NOT_FOUND)
        return kiln_set_error(status, "the module has no kernel named '%s'", name);
    TRY(status);

    int threads, shared;
    TRY(CUDA_CALL_ON(device, cuFuncGetAttribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                     function));
    TRY(CUDA_CALL_ON(device, cuFuncGetAttribute, &shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
    kernel->max_group_size = smaller(kernel->max_group_size, (size_t)threads);
    kernel->shared_bytes = (size_t)shared;
    /* Beyond 48 KiB, which cards before sm_70 do not have, a kernel must opt in. This only raises
     * a ceiling; each launch takes what it asks for. */
    if (device->info.max_shared_bytes > KILN_MAX_STATIC_SHARED)
        TRY(CUDA_CALL_ON(device, cuFuncSetAttribute, function,
                         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                         (int)device->info.max_shared_bytes - shared));
    if (!kernel->listed)
        TRY(cuda_read_signature(kernel, function));
    kernel->native = function;
    return KILN_OK;
}

kiln_status cuda_launch(kiln_stream *stream, const struct launch *launch) {
    size_t packed_size = launch->packed_size;
    void *packed[] = {(void *)CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, (void *)launch->packed,
                      (void *)CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, &packed_size,
                      (void *)(uintptr_t)CU_LAUNCH_PARAM_END_AS_INT};
    const size_t *groups = launch->groups, *local = launch->local;
    /* An atomic operation on a byte takes the whole word. */
    size_t shared_bytes = round_up(launch->shared_bytes, sizeof(uint32_t));
    return CUDA_CALL_ON(stream->device, cuLaunchKernel, launch->kernel->native, groups[0], groups[1],
                        groups[2], local[0], local[1], local[2], shared_bytes, stream->native,
                        (void **)launch->values, launch->values || !packed_size ? NULL : packed);
}
