/* kiln_compile: look in the cache, or else run kilncc and keep what it made. */
#include "jit/request.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static kiln_status read_options(struct kiln_request *request, const kiln_compile_options *given,
                                size_t size) {
    static const char *const no_flags[] = {NULL};
    kiln_compile_options *options = &request->options;
    if (given) {
        memcpy(options, given, size < sizeof *options ? size : sizeof *options);
        for (size_t i = sizeof *options; i < size; i++)
            if (((const char *)given)[i])
                return kiln_set_error(KILN_UNSUPPORTED,
                                      "kiln_compile: an option needs a newer libkiln-compiler");
    }
    if (options->log)
        *options->log = NULL;
    if (options->cached)
        *options->cached = false;
    if (!options->flags)
        options->flags = no_flags;
    if (!options->name)
        options->name = options->language == KILN_LANGUAGE_OPENCL ? "source.cl" : "source.c";
    return KILN_OK;
}

static kiln_status check_request(const struct kiln_request *request) {
    const kiln_compile_options *options = &request->options;
    if (!request->source)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "kiln_compile: the source is NULL");
    if (options->language != KILN_LANGUAGE_C && options->language != KILN_LANGUAGE_OPENCL)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "kiln_compile: %d is not a language", options->language);
    for (size_t i = 0; i < options->ir_count; i++)
        if (!options->ir || !options->ir[i].bytes)
            return kiln_set_error(KILN_INVALID_ARGUMENT, "kiln_compile: IR %zu of %zu is NULL", i,
                                  options->ir_count);
    /* The cache could not tell when such a file changes. */
    for (const char *const *flag = options->flags; *flag; flag++)
        if (**flag == '@')
            return kiln_set_error(KILN_INVALID_ARGUMENT,
                                  "kiln_compile: '%s' is a response file; pass the flags themselves", *flag);
    return KILN_OK;
}

static void add_field(struct kiln_arena *arena, struct kiln_text *key, const void *bytes, size_t size) {
    kiln_append(arena, key, &size, sizeof size);
    kiln_append(arena, key, bytes, size);
}

/* Everything that affects the result, but for the files. */
static struct kiln_text make_key(struct kiln_request *request) {
    struct kiln_arena *arena = request->arena;
    const kiln_compile_options *options = &request->options;
    struct kiln_text key = {0};
    kiln_describe_toolchain(request, &key);
    kiln_appendf(arena, &key, "%s %s %d %zu\n", request->device->platform, kiln_host_arch(request),
                 options->language, options->ir_count);
    add_field(arena, &key, options->name, strlen(options->name));
    add_field(arena, &key, request->source, strlen(request->source));
    for (size_t i = 0; i < options->ir_count; i++)
        add_field(arena, &key, options->ir[i].bytes, options->ir[i].size);
    for (const char *const *flag = options->flags; *flag; flag++)
        add_field(arena, &key, *flag, strlen(*flag));
    return key;
}

static kiln_status find_or_compile(struct kiln_request *request, struct kiln_result *result) {
    struct kiln_text key = make_key(request);
    if (kiln_cache_find(request, key, result)) {
        if (request->options.cached)
            *request->options.cached = true;
        return KILN_OK;
    }
    struct timespec start;
    clock_gettime(CLOCK_REALTIME, &start);
    kiln_status status = kiln_run_kilncc(request, result);
    if (status != KILN_OK || !kiln_add_named_files(request, &result->files))
        return status;
    /* If a file was saved meanwhile, the hash may not describe what the compiler read. */
    result->files_hash = kiln_hash_files(request, result->files);
    if (!kiln_files_changed_since(result->files, start))
        kiln_cache_store(request, key, result);
    return KILN_OK;
}

static kiln_module *out_of_memory(void) {
    kiln_set_error(KILN_OUT_OF_MEMORY, "kiln_compile: the host is out of memory");
    return NULL;
}

static kiln_module *load(struct kiln_request *request, kiln_device *device) {
    jmp_buf exhausted;
    request->arena->exhausted = &exhausted;
    if (setjmp(exhausted))
        return out_of_memory();
    if (check_request(request) || kiln_find_kilncc(request) || kiln_cache_open(request))
        return NULL;
    struct kiln_result result = {0};
    kiln_status status = find_or_compile(request, &result);
    char **log = request->options.log;
    if (log && result.log.len && !(*log = strndup(result.log.at, result.log.len)))
        return out_of_memory();
    return status == KILN_OK ? kiln_module_load(device, result.bundle.at, result.bundle.len) : NULL;
}

kiln_module *kiln_compile_sized(kiln_device *device, const char *source, const kiln_compile_options *options,
                                size_t options_size) {
    struct kiln_arena arena = {0};
    kiln_device_info info;
    struct kiln_request request = {.arena = &arena, .source = source, .device = &info, .cache = -1};
    if (read_options(&request, options, options_size) ||
        kiln_device_get_info_sized(device, &info, sizeof info))
        return NULL;
    kiln_module *module = load(&request, device);
    if (request.temp_dir)
        kiln_remove_tree(request.temp_dir);
    if (request.cache >= 0)
        close(request.cache);
    kiln_arena_free(&arena);
    return module;
}
