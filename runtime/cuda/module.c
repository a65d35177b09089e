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
    const struct image *other = bundle_image(&module->bundle, KILN_RECORD_PTX);
    if (!other && !(other = bundle_image(&module->bundle, KILN_RECORD_CUBIN)))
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

/* The driver tells sizes and offsets, and refuses the index after the last. */
static kiln_status ask_signature(kiln_kernel *kernel, CUfunction function) {
    struct signature *signature = &kernel->signature;
    for (;;) {
        size_t offset, size, count = signature->param_count;
        CUresult result =
            IN_CONTEXT(kernel->module->device, cuda.cuFuncGetParamInfo(function, count, &offset, &size));
        if (result == CUDA_ERROR_INVALID_VALUE)
            break;
        TRY(cuda_check(result, "cuFuncGetParamInfo"));
        kiln_param_info *params = realloc(signature->params, (count + 1) * sizeof *params);
        if (!params)
            return fail_no_memory("a kernel's signature");
        params[count] = (kiln_param_info){"", KILN_ARG_UNKNOWN, size, offset};
        signature->params = params;
        signature->param_count++;
        signature->args_size = offset + size;
    }
    kernel->has_signature = true;
    return KILN_OK;
}

static const char *find_entry(const char *ptx, const char *name) {
    static const char space[] = " \t\r\n";
    while ((ptx = strstr(ptx, ".entry"))) {
        ptx += strlen(".entry");
        ptx += strspn(ptx, space);
        if (strcspn(ptx, " \t\r\n({") == strlen(name) && strncmp(ptx, name, strlen(name)) == 0)
            return ptx;
    }
    return NULL;
}

/* The driver enforces .reqntid, but cannot be asked for it. */
static void read_required_size(struct signature *signature, const struct image *ptx) {
    const char *entry = ptx ? find_entry(ptx->bytes, signature->name) : NULL;
    char *text = entry ? memmem(entry, strcspn(entry, "{"), ".reqntid", strlen(".reqntid")) : NULL;
    if (!text)
        return;
    text += strlen(".reqntid");
    for (size_t d = 0; d < 3; d++) {
        signature->required_size[d] = larger(strtoul(text, &text, 0), 1);
        text += strspn(text, " \t,");
    }
}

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
    /* Beyond 48 KiB a kernel must opt in. This only raises a ceiling; each launch takes what it asks for. */
    TRY(CUDA_CALL_ON(device, cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                     (int)device->info.max_shared_bytes - shared));
    if (!kernel->listed)
        read_required_size(&kernel->signature, bundle_image(&kernel->module->bundle, KILN_RECORD_PTX));
    if (!kernel->has_signature && cuda.cuFuncGetParamInfo)
        TRY(ask_signature(kernel, function));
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
