/* Each variable has a shadow: its bytes, with the host's pointers, as both sides last agreed on them. A side has
 * changed the bytes in which it differs from the shadow, and only those travel, so the host and kernels may use
 * different parts of one variable.
 *
 * A variable has unfinished writes on at most one stream of a device, and is never sent while it has any. A
 * launch that would break either rule first waits for the device. */
#include "runtime/core/mirror.h"

#include "runtime/core/address_map.h"
#include "runtime/core/followed.h"
#include "runtime/core/memory.h"
#include "runtime/core/placement.h"
#include "runtime/core/queue.h"
#include "runtime/core/results.h"
#include "runtime/core/use.h"

#include <stdlib.h>

enum { CHUNK = 16 << 10, MOST_WRITING_USES = 8 };
enum access { READS = 1, WRITES = 2, SENDS = 4 };

struct state {
    char *shadow;  /* NULL for a constant */
    bool is_sent;  /* the device has the shadow's bytes, or the constant's */
    bool is_loose; /* device memory may hold its address */
    bool is_clear; /* it was sent with no host pointer that the device cannot follow */
};

struct mirror {
    struct placement placement;
    void **addresses; /* on the device: where each variable of the table lies */

    /* Guarded by the device's mirror_lock. */
    struct state *states;
    size_t *loose;
    _Atomic size_t loose_count;
    /* The launch in hand: its `enum access` bits for each variable, and those that have any. */
    unsigned char *access;
    size_t *wanted, wanted_count;
    bool must_wait; /* it uses an original that the host may change next */

    /* Guarded by the device's results.lock, as the shadows are. */
    struct use *spare;
    bool is_disowned;
};

const struct kiln_kernel_variables *variables_of(const kiln_kernel *kernel) {
    const struct kiln_program *program = kernel->module->program;
    return program && program->version > 1 ? &program->table.kernels[kernel->index] : NULL;
}

kiln_status mirror_create(kiln_module *module) {
    if (module->program->version == 1)
        return KILN_OK;
    static const char what[] = "the program's variables";
    struct mirror *mirror = module->mirror = new_object(sizeof *mirror, what);
    TRY(mirror ? placement_init(&mirror->placement, module->device, module->program) : KILN_OUT_OF_MEMORY);
    size_t room = mirror->placement.count + 1;
    mirror->states = new_object(room * sizeof *mirror->states, what);
    mirror->loose = new_object(room * sizeof *mirror->loose, what);
    mirror->access = new_object(room, what);
    mirror->wanted = new_object(room * sizeof *mirror->wanted, what);
    return mirror->states && mirror->loose && mirror->access && mirror->wanted ? KILN_OK : KILN_OUT_OF_MEMORY;
}

void mirror_destroy(kiln_module *module) {
    struct mirror *mirror = module->mirror;
    if (!mirror)
        return;
    for (struct use *use; (use = mirror->spare);) {
        mirror->spare = use->next_spare;
        if (use->pinned.base)
            module->device->backend->release(&use->pinned);
        free(use);
    }
    for (size_t i = 0; mirror->states && i < mirror->placement.count; i++)
        free(mirror->states[i].shadow);
    kiln_free(module->device, mirror->addresses);
    placement_free(&mirror->placement);
    free(mirror->states);
    free(mirror->loose);
    free(mirror->access);
    free(mirror->wanted);
    free(mirror);
}

void mirror_disown(kiln_module *module) {
    pthread_mutex_lock(&module->device->results.lock);
    if (module->mirror)
        module->mirror->is_disowned = true;
    pthread_mutex_unlock(&module->device->results.lock);
}

/* ---- From the device ---- */

static kiln_status make_room(struct use *use, size_t bytes) {
    kiln_device *device = use->stream->device;
    if (bytes <= use->pinned.size)
        return KILN_OK;
    if (use->pinned.base)
        device->backend->release(&use->pinned);
    use->pinned = (struct region){.size = bytes, .kind = MEMORY_PINNED, .device = device};
    kiln_status status = device->backend->alloc(&use->pinned, bytes);
    if (status != KILN_OK)
        use->pinned = (struct region){0};
    return status;
}

static kiln_status fetch_variables(struct result *result, kiln_stream *stream) {
    struct use *use = (struct use *)result;
    struct placement *placement = &use->mirror->placement;
    pthread_mutex_lock(&stream->device->results.lock);
    use->is_open = false;
    pthread_mutex_unlock(&stream->device->results.lock);
    size_t bytes = 0, count = use->writes ? placement->count : 0;
    for (size_t i = 0; i < count; i++)
        bytes += use->access[i] & WRITES ? placement->variables[i].size : 0;
    TRY(make_room(use, bytes));
    char *to = use->pinned.base;
    for (size_t i = 0; i < count; i++) {
        if (!(use->access[i] & WRITES))
            continue;
        struct region from = {placement_address(placement, i), placement->variables[i].size, MEMORY_DEVICE,
                              .device = stream->device};
        TRY(stream_copy(stream, to, &use->pinned, from.base, &from, from.size));
        to += from.size;
    }
    return KILN_OK;
}

/* Other threads may be using the bytes that no kernel changed. */
static void merge(char *host, char *shadow, const char *fetched, size_t size) {
    for (size_t start = 0; start < size; start += CHUNK) {
        size_t bytes = smaller(CHUNK, size - start);
        if (memcmp(shadow + start, fetched + start, bytes) == 0)
            continue;
        for (size_t i = start; i < start + bytes; i++)
            if (shadow[i] != fetched[i])
                host[i] = fetched[i];
        memcpy(shadow + start, fetched + start, bytes);
    }
}

static kiln_status store_variables(struct result *result, bool copied) {
    struct use *use = (struct use *)result;
    struct mirror *mirror = use->mirror;
    char *fetched = use->pinned.base;
    for (size_t i = 0; use->writes && i < mirror->placement.count; i++) {
        const struct kiln_host_variable *variable = &mirror->placement.variables[i];
        if (use->access[i] & WRITES && !copied)
            mirror->states[i].is_sent = false;
        if (!(use->access[i] & WRITES) || !copied)
            continue;
        for (size_t k = 0; !mirror->placement.map && k < variable->pointer_count; k++)
            placement_to_host(&mirror->placement, fetched, &variable->pointers[k]);
        struct span lasting = mirror->placement.executable;
        if (!mirror->is_disowned || (uintptr_t)variable->address - lasting.from < lasting.to - lasting.from)
            merge((char *)variable->address, mirror->states[i].shadow, fetched, variable->size);
        fetched += variable->size;
    }
    LIST_REMOVE(use, link);
    mirror->placement.device->writing_uses -= use->writes;
    return KILN_OK;
}

static kiln_status release_use(struct result *result) {
    struct use *use = (struct use *)result;
    struct mirror *mirror = use->mirror;
    pthread_mutex_lock(&mirror->placement.device->results.lock);
    use->next_spare = mirror->spare;
    mirror->spare = use;
    pthread_mutex_unlock(&mirror->placement.device->results.lock);
    return KILN_OK;
}

/* ---- To the device ---- */

static void make_loose(void *data, size_t variable, uint32_t flags) {
    struct mirror *mirror = data;
    (void)flags;
    if (!mirror->states[variable].is_loose)
        mirror->loose[mirror->loose_count++] = variable;
    mirror->states[variable].is_loose = true;
}

static void want(void *data, size_t variable, uint32_t flags) {
    struct mirror *mirror = data;
    const struct kiln_host_variable *host = &mirror->placement.variables[variable];
    if (!mirror->access[variable])
        mirror->wanted[mirror->wanted_count++] = variable;
    bool writes = flags & KILN_POINTER_WRITTEN && !(host->flags & KILN_VARIABLE_CONSTANT) && host->size &&
                  !placement_is_original(&mirror->placement, variable);
    mirror->access[variable] |= READS | (writes ? WRITES : 0);
    if (flags & KILN_POINTER_KEPT)
        make_loose(mirror, variable, flags);
}

static bool conflicts(const struct use *use, const struct mirror *mirror, const kiln_stream *stream,
                      size_t variable) {
    const struct kiln_host_variable *host = &mirror->placement.variables[variable];
    if (use->mirror != mirror) /* another library's copy */
        return may_write(use, host->address, host->size);
    unsigned earlier = use->access[variable], later = mirror->access[variable];
    if (use->stream == stream)
        return earlier & WRITES && later & SENDS;
    return earlier && (earlier | later) & (WRITES | SENDS);
}

static bool has_conflict(const struct mirror *mirror, kiln_stream *stream, size_t variable) {
    const struct use *use;
    pthread_mutex_lock(&stream->device->results.lock);
    LIST_FOREACH(use, &stream->device->uses, link)
        if (conflicts(use, mirror, stream, variable))
            break;
    pthread_mutex_unlock(&stream->device->results.lock);
    return use;
}

static void note_changes(struct mirror *mirror, size_t variable) {
    const struct kiln_host_variable *host = &mirror->placement.variables[variable];
    const struct state *state = &mirror->states[variable];
    pthread_mutex_lock(&mirror->placement.device->results.lock);
    if (!state->is_sent || (state->shadow && memcmp(state->shadow, host->address, host->size) != 0))
        mirror->access[variable] |= SENDS;
    pthread_mutex_unlock(&mirror->placement.device->results.lock);
}

/* `bytes` are the host's, and `translated` are the same with the device's pointers. A pointer may straddle
 * two chunks. */
static kiln_status send_changes(kiln_stream *stream, char *to, const char *bytes, const char *translated,
                                const char *shadow, size_t size) {
    for (size_t start = 0, end = 0; start < size; start = end += CHUNK) {
        while (end < size && (!shadow || memcmp(shadow + end, bytes + end, smaller(CHUNK, size - end)) != 0))
            end += CHUNK;
        size_t from = start - smaller(start, sizeof(void *));
        if (start < end)
            TRY(kiln_copy(stream, to + from, translated + from, smaller(end + sizeof(void *), size) - from));
    }
    return KILN_OK;
}

static char *copy_of(const void *bytes, size_t size) {
    char *copy = malloc(size + 1);
    if (!copy)
        fail_no_memory("a copy of a variable");
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static kiln_status send_bytes(struct mirror *mirror, kiln_stream *stream, size_t variable,
                              const char *bytes) {
    const struct kiln_host_variable *host = &mirror->placement.variables[variable];
    const struct state *state = &mirror->states[variable];
    char *to = placement_address(&mirror->placement, variable);
    if (!to)
        return kiln_last_status();
    if (!state->is_sent && host->flags & KILN_VARIABLE_NAMED)
        TRY(kiln_copy(stream, &mirror->addresses[variable], &to, sizeof to));
    char *translated = NULL;
    if (host->pointer_count && !(translated = copy_of(bytes, host->size)))
        return KILN_OUT_OF_MEMORY;
    kiln_status status = KILN_OK;
    for (size_t k = 0; status == KILN_OK && k < host->pointer_count; k++)
        status = placement_to_device(&mirror->placement, translated, &host->pointers[k], make_loose, mirror);
    if (status == KILN_OK)
        status = send_changes(stream, to, bytes, translated && !mirror->placement.map ? translated : bytes,
                              state->is_sent ? state->shadow : NULL, host->size);
    free(translated);
    return status;
}

/* The variable is read once, as other threads may be storing to parts of it. */
static kiln_status send(struct mirror *mirror, kiln_stream *stream, size_t variable) {
    const struct kiln_host_variable *host = &mirror->placement.variables[variable];
    struct state *state = &mirror->states[variable];
    char *shadow = NULL;
    if (!(host->flags & KILN_VARIABLE_CONSTANT) && !(shadow = copy_of(host->address, host->size)))
        return KILN_OUT_OF_MEMORY;
    kiln_status status = send_bytes(mirror, stream, variable, shadow ? shadow : host->address);
    free(state->shadow);
    *state = (struct state){shadow, status == KILN_OK, .is_loose = state->is_loose};
    return status;
}

/* The device needs only its address. */
static kiln_status use_original(struct mirror *mirror, kiln_stream *stream, size_t variable) {
    const struct kiln_host_variable *host = &mirror->placement.variables[variable];
    struct state *state = &mirror->states[variable];
    mirror->must_wait |= !(host->flags & (KILN_VARIABLE_CONSTANT | KILN_VARIABLE_QUIET));
    state->is_clear &= (host->flags & KILN_VARIABLE_CONSTANT) != 0;
    if (has_conflict(mirror, stream, variable))
        device_drain(stream->device);
    if (!state->is_sent && host->flags & KILN_VARIABLE_NAMED) {
        mirror->access[variable] |= SENDS;
        TRY(kiln_copy(stream, &mirror->addresses[variable], &host->address, sizeof host->address));
    }
    state->is_sent = true;
    return KILN_OK;
}

static kiln_status refresh(struct mirror *mirror, kiln_stream *stream, size_t variable) {
    const struct kiln_host_variable *host = &mirror->placement.variables[variable];
    if (placement_is_original(&mirror->placement, variable))
        return use_original(mirror, stream, variable);
    if (!(host->flags & (KILN_VARIABLE_CONSTANT | KILN_VARIABLE_QUIET)))
        TRY(stream_wait_for_writers(stream, host->address, host->size));
    /* Before the comparison too, since another library's kernels may be about to change it. */
    if (has_conflict(mirror, stream, variable))
        device_drain(stream->device);
    note_changes(mirror, variable);
    if (has_conflict(mirror, stream, variable))
        device_drain(stream->device);
    return mirror->access[variable] & SENDS ? send(mirror, stream, variable) : KILN_OK;
}

/* Comes last, since refreshing a variable places those that it points to. */
static kiln_status refresh_map(struct mirror *mirror, kiln_stream *stream) {
    struct placement *placement = &mirror->placement;
    if (!placement->map || !mirror->access[placement->map_index] || !address_map_update(placement))
        return KILN_OK;
    mirror->states[placement->map_index].is_sent = false;
    return refresh(mirror, stream, placement->map_index);
}

/* ---- Launches ---- */

static bool has_variable_argument(const struct launch *launch, uint32_t left_out) {
    const struct mirror *mirror = launch->kernel->module->mirror;
    const struct kiln_kernel_variables *needs = variables_of(launch->kernel);
    for (size_t i = 0; i < needs->pointer_count; i++)
        if (placement_holds_variable(&mirror->placement, launch->values[needs->pointers[i].param],
                                     &needs->pointers[i], left_out))
            return true;
    return false;
}

bool mirror_has_variable_argument(const struct launch *launch) {
    return has_variable_argument(launch, KILN_VARIABLE_CONSTANT);
}

kiln_status mirror_check_arguments(const struct launch *launch) {
    const kiln_kernel *kernel = launch->kernel;
    return followed_by(kernel)
               ? followed_check_arguments(&kernel->module->mirror->placement, kernel, launch->values)
               : KILN_OK;
}

bool mirror_has_loose(const kiln_module *module) {
    return module->mirror && module->mirror->loose_count;
}

bool mirror_is_needed(const struct launch *launch) {
    const struct mirror *mirror = launch->kernel->module->mirror;
    const struct kiln_kernel_variables *needs = mirror ? variables_of(launch->kernel) : NULL;
    return needs && (needs->use_count || (needs->flags & KILN_FOLLOWS_POINTERS && mirror->loose_count) ||
                     has_variable_argument(launch, 0));
}

static kiln_status translate_arguments(const kiln_kernel *kernel, void **values, char *args) {
    const struct kiln_kernel_variables *needs = variables_of(kernel);
    struct mirror *mirror = kernel->module->mirror;
    for (size_t i = 0; i < needs->pointer_count; i++) {
        const struct kiln_pointer_run *run = &needs->pointers[i];
        const kiln_param_info *param = &kernel->signature.params[run->param];
        char *translated = memmove(args + param->offset, values[run->param], param->size);
        TRY(placement_to_device(&mirror->placement, translated, run, want, mirror));
        if (!mirror->placement.map || param->kind == KILN_ARG_POINTER)
            values[run->param] = translated;
    }
    return KILN_OK;
}

/* Then the host's bytes are out of date. */
static bool has_unfinished_writes(const struct mirror *mirror, size_t variable) {
    kiln_device *device = mirror->placement.device;
    const struct use *use;
    pthread_mutex_lock(&device->results.lock);
    LIST_FOREACH(use, &device->uses, link)
        if (use->mirror == mirror && use->access[variable] & WRITES)
            break;
    pthread_mutex_unlock(&device->results.lock);
    return use;
}

static kiln_status check_followed(struct mirror *mirror, const kiln_kernel *kernel, void *const *values) {
    for (size_t i = 0; i < mirror->wanted_count; i++) {
        size_t variable = mirror->wanted[i];
        bool *is_clear = &mirror->states[variable].is_clear;
        if (mirror->placement.variables[variable].pointer_count && !*is_clear &&
            !has_unfinished_writes(mirror, variable))
            TRY(followed_check_variable(&mirror->placement, variable, kernel, values, is_clear));
    }
    return KILN_OK;
}

kiln_status mirror_begin(kiln_stream *stream, const kiln_kernel *kernel, void **values, char *args,
                         void **addresses) {
    const struct kiln_kernel_variables *needs = variables_of(kernel);
    struct mirror *mirror = kernel->module->mirror;
    pthread_mutex_lock(&stream->device->mirror_lock);
    if (stream->device->writing_uses > MOST_WRITING_USES) /* each holds a copy of what it writes */
        device_drain(stream->device);
    if (!mirror->addresses && !(mirror->addresses = memory_alloc_own(
                                    stream->device, kernel->module->program->table.count * sizeof(void *))))
        return kiln_last_status();
    *addresses = mirror->addresses;
    for (size_t i = 0; i < needs->use_count; i++)
        want(mirror, needs->uses[i].variable, needs->uses[i].flags);
    TRY(translate_arguments(kernel, values, args));
    /* Sending a variable makes those that it points to loose. */
    for (size_t done = 0, loose = 0;; done++) {
        for (; needs->flags & KILN_FOLLOWS_POINTERS && loose < mirror->loose_count; loose++)
            want(mirror, mirror->loose[loose],
                 needs->flags & KILN_WRITES_THROUGH_POINTERS ? KILN_POINTER_WRITTEN : 0);
        if (done == mirror->wanted_count)
            break;
        TRY(refresh(mirror, stream, mirror->wanted[done]));
    }
    TRY(refresh_map(mirror, stream));
    /* One that was refreshed as read may since have turned out to be written. */
    for (size_t i = 0; needs->flags & KILN_WRITES_THROUGH_POINTERS && i < mirror->wanted_count; i++)
        if (has_conflict(mirror, stream, mirror->wanted[i]))
            device_drain(stream->device);
    return followed_by(kernel) ? check_followed(mirror, kernel, values) : KILN_OK;
}

static struct use *open_use(struct mirror *mirror, kiln_stream *stream) {
    struct results *results = &stream->device->results;
    struct use *use;
    pthread_mutex_lock(&results->lock);
    LIST_FOREACH(use, &stream->device->uses, link)
        if (use->mirror == mirror && use->stream == stream && use->is_open)
            break;
    struct use *spare = use ? NULL : mirror->spare;
    mirror->spare = spare ? spare->next_spare : mirror->spare;
    pthread_mutex_unlock(&results->lock);
    if (use)
        return use;

    use = spare ? spare : new_object(sizeof *use + mirror->placement.count, "a launch's variables");
    if (!use)
        return NULL;
    *use = (struct use){{.queue = fetch_variables, .finish = store_variables, .release = release_use},
                        .mirror = mirror,
                        .stream = stream,
                        .is_open = true,
                        .written_from = UINTPTR_MAX,
                        .pinned = use->pinned};
    memset(use->access, 0, mirror->placement.count);
    if (result_attach(stream, &use->result) != KILN_OK) {
        release_use(&use->result);
        return NULL;
    }
    pthread_mutex_lock(&results->lock);
    LIST_INSERT_HEAD(&stream->device->uses, use, link);
    pthread_mutex_unlock(&results->lock);
    return use;
}

kiln_status mirror_attach(kiln_stream *stream, const kiln_kernel *kernel) {
    struct mirror *mirror = kernel->module->mirror;
    struct use *use = open_use(mirror, stream);
    if (!use)
        return kiln_last_status();
    pthread_mutex_lock(&stream->device->results.lock);
    for (size_t i = 0; i < mirror->wanted_count; i++) {
        size_t variable = mirror->wanted[i];
        const struct kiln_host_variable *host = &mirror->placement.variables[variable];
        use->access[variable] |= mirror->access[variable];
        if (!(mirror->access[variable] & WRITES))
            continue;
        stream->device->writing_uses += !use->writes;
        use->writes = true;
        use->written_from = smaller(use->written_from, (uintptr_t)host->address);
        use->written_to = larger(use->written_to, (uintptr_t)host->address + host->size);
    }
    pthread_mutex_unlock(&stream->device->results.lock);
    return KILN_OK;
}

void mirror_end(kiln_stream *stream, const kiln_kernel *kernel, bool launched) {
    struct mirror *mirror = kernel->module->mirror;
    if (!launched) /* then no use stands for what was sent */
        device_drain(stream->device);
    while (mirror->wanted_count)
        mirror->access[mirror->wanted[--mirror->wanted_count]] = 0;
    bool must_wait = mirror->must_wait;
    mirror->must_wait = false;
    pthread_mutex_unlock(&stream->device->mirror_lock);
    if (must_wait)
        stream_drain(stream);
}
