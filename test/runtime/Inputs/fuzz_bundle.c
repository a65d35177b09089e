/* A libFuzzer target for the readers of bundles and bare images. */
#include "runtime/base/bundle.h"
#include "runtime/opencl/image.h"

#include <stdlib.h>
#include <string.h>

/* Otherwise nearly every mutation would stop at the header. */
static void repair_header(char *bytes, size_t size) {
    struct kiln_bundle_header header;
    if (size < sizeof header || memcmp(bytes, KILN_BUNDLE_MAGIC, sizeof header.magic) != 0)
        return;
    memcpy(&header, bytes, sizeof header);
    if (header.size % 2 == 0)
        header.size = size;
    header.checksum = kiln_checksum(bytes + sizeof header, size - sizeof header);
    memcpy(bytes, &header, sizeof header);
}

/* Reads all that the runtime would, for the sanitizer to see. */
static size_t walk(const struct bundle *bundle) {
    size_t sum = 0;
    for (size_t n = 0; n < bundle->kernel_count; n++) {
        const struct signature *k = &bundle->kernels[n];
        sum += strlen(k->name) + strlen(k->id) + strlen(k->vec_type);
        for (size_t i = 0; i < k->param_count; i++) {
            sum += strlen(k->params[i].name);
            if (k->params[i].offset + k->params[i].size > k->args_size || k->params[i].kind > KILN_ARG_LOCAL)
                abort();
        }
    }
    for (size_t i = 0; i < bundle->image_count; i++)
        if (bundle->images[i].size > 0)
            sum += ((const char *)bundle->images[i].bytes)[bundle->images[i].size - 1];
    return sum;
}

static void fit_to_drivers(const char *bytes, size_t size) {
    struct survey survey;
    struct words subset = {0}, rewritten = {0};
    if (survey_begin(&survey, bytes, size) == KILN_OK) {
        write_subset(&survey, NULL, NEEDS_DOUBLE, &subset);
        write_rewritten(&survey, REWRITE_FOR_POCL + size / 4 % 3, &rewritten);
    }
    free(subset.at);
    free(rewritten.at);
    survey_end(&survey);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *bytes = memcpy(calloc(size + 1, 1), data, size);
    repair_header(bytes, size);
    struct bundle bundle;
    volatile size_t sum =
        bundle_read_any(&bundle, bytes, size) == KILN_OK ? walk(&bundle) : strlen(kiln_last_error());
    (void)sum;
    if (!bundle_image(&bundle, KILN_RECORD_VULKAN))
        fit_to_drivers(bytes, size);
    bundle_free(&bundle);
    free(bytes);
    return 0;
}
