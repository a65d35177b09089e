/* The kernels that are compiled into the process, and the way from kiln_launch through a stub to one.
 * A program's bundle is loaded on a device when one of its kernels is first needed there. */
#include "runtime/core/program.h"

#include "runtime/core/device_list.h"
#include "runtime/core/functions.h"
#include "runtime/core/launch.h"
#include "runtime/core/mirror.h"
#include "runtime/core/module.h"
#include "runtime/core/queue.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- Registered stubs ---- */

struct known_stub {
    void (*function)(void);
    const struct kiln_stub *stub;
    const struct kiln_unit *unit;
};

pthread_rwlock_t stubs_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static void *entries;
static _Atomic uint64_t generation = 1;
static _Atomic uint64_t unknown_version; /* of a unit that had to be ignored */

static int compare_addresses(uintptr_t a, uintptr_t b) {
    return (a > b) - (a < b);
}

/* Two libraries' stubs share a function when one symbol overrides the other. A NULL stub matches either. */
static int compare_entries(const void *left, const void *right) {
    const struct known_stub *a = left, *b = right;
    if (a->function != b->function)
        return compare_addresses((uintptr_t)a->function, (uintptr_t)b->function);
    return a->stub && b->stub ? compare_addresses((uintptr_t)a->stub, (uintptr_t)b->stub) : 0;
}

/* Fills in the rest of the entry. */
static kiln_status find_entry(struct known_stub *entry) {
    pthread_rwlock_rdlock(&stubs_lock);
    struct known_stub **node = tfind(entry, &entries, compare_entries);
    if (node)
        *entry = **node;
    pthread_rwlock_unlock(&stubs_lock);
    if (node)
        return KILN_OK;
    if (unknown_version)
        return kiln_set_error(KILN_BAD_IMAGE,
                              "the program's kernels have version %" PRIu64
                              ", and this runtime reads version %d",
                              unknown_version, KILN_UNIT_VERSION);
    return kiln_set_error(KILN_INVALID_ARGUMENT,
                          "the function at 0x%" PRIxPTR
                          " is not a kernel: mark it KILN_KERNEL and build it with kilncc",
                          (uintptr_t)entry->function);
}

KILN_API void kiln_register_unit(const struct kiln_unit *unit) {
    if (unit->version != KILN_UNIT_VERSION) {
        unknown_version = unit->version;
        return;
    }
    pthread_rwlock_wrlock(&stubs_lock);
    functions_sort(unit->program);
    for (const struct kiln_stub *stub = unit->stubs; stub < unit->stubs + unit->stub_count; stub++) {
        struct known_stub *entry = malloc(sizeof *entry);
        if (!entry)
            break; /* a constructor has no one to tell; launching the kernel fails later */
        *entry = (struct known_stub){stub->function, stub, unit};
        struct known_stub **node = tsearch(entry, &entries, compare_entries);
        if (!node || *node != entry)
            free(entry);
    }
    pthread_rwlock_unlock(&stubs_lock);
}

/* This runs inside dlclose, where waiting for a driver that may itself load a library would deadlock. So the
 * module is only disowned, and goes when the next program is loaded. Host code goes with the library. */
static void disown_program(kiln_device *device, const void *program) {
    bool loaded = false;
    kiln_module *module;
    pthread_mutex_lock(&device->lock);
    LIST_FOREACH(module, &device->programs, link) {
        if (module->program == program) {
            module->program = NULL;
            mirror_disown(module);
            loaded = true;
        }
    }
    pthread_mutex_unlock(&device->lock);
    if (loaded && device->backend->runs_in_place)
        device_drain(device);
}

KILN_API void kiln_unregister_unit(const struct kiln_unit *unit) {
    if (unit->version != KILN_UNIT_VERSION)
        return;
    pthread_rwlock_wrlock(&stubs_lock);
    for (const struct kiln_stub *stub = unit->stubs; stub < unit->stubs + unit->stub_count; stub++) {
        struct known_stub **node =
            tfind(&(struct known_stub){stub->function, stub, unit}, &entries, compare_entries);
        struct known_stub *entry = node ? *node : NULL;
        if (entry)
            tdelete(entry, &entries, compare_entries);
        free(entry);
    }
    pthread_rwlock_unlock(&stubs_lock);
    programs_invalidate();
    devices_visit(disown_program, unit->program);
}

void programs_invalidate(void) {
    generation++;
}

struct survey {
    program_test *test;
    const void *data;
    const struct kiln_program *last; /* a program's stubs are neighbours in the tree */
    bool all_pass;
};

static void survey_stub(const void *node, VISIT visit, void *closure) {
    struct survey *survey = closure;
    const struct kiln_program *program = (*(struct known_stub *const *)node)->unit->program;
    if ((visit != postorder && visit != leaf) || !program || program == survey->last)
        return;
    survey->last = program;
    survey->all_pass = survey->all_pass && survey->test(program, survey->data);
}

bool programs_all(program_test *test, const void *data) {
    struct survey survey = {test, data, .all_pass = true};
    pthread_rwlock_rdlock(&stubs_lock);
    twalk_r(entries, survey_stub, &survey);
    pthread_rwlock_unlock(&stubs_lock);
    return survey.all_pass;
}

/* ---- Programs on a device ---- */

/* NULL finds a disowned module. */
static kiln_module *loaded_program(kiln_device *device, const struct kiln_program *program) {
    kiln_module *module;
    pthread_mutex_lock(&device->lock);
    LIST_FOREACH(module, &device->programs, link)
        if (module->program == program)
            break;
    pthread_mutex_unlock(&device->lock);
    return module;
}

static kiln_module *load_program(kiln_device *device, const struct kiln_program *program) {
    if (!program || program->version < 1 || program->version > KILN_PROGRAM_VERSION) {
        kiln_set_error(KILN_BAD_IMAGE,
                       "the program holds no device code of version 1 to %d; link it with kilncc",
                       KILN_PROGRAM_VERSION);
        return NULL;
    }
    for (kiln_module *disowned; (disowned = loaded_program(device, NULL));)
        kiln_module_destroy(disowned);
    kiln_module *module = new_object(sizeof *module, "a module");
    if (!module)
        return NULL;
    *module = (kiln_module){.device = device, .program = program};
    if (module_open(module, program->bundle, program->bundle_size) != KILN_OK ||
        mirror_create(module) != KILN_OK) {
        module_free(module);
        return NULL;
    }
    pthread_mutex_lock(&device->lock);
    LIST_INSERT_HEAD(&device->programs, module, link);
    pthread_mutex_unlock(&device->lock);
    return module;
}

static kiln_kernel *resolve(kiln_device *device, struct known_stub entry) {
    if (find_entry(&entry) != KILN_OK)
        return NULL;
    const struct kiln_program *program = entry.unit->program;
    pthread_mutex_lock(&device->load_lock);
    kiln_module *module = program ? loaded_program(device, program) : NULL;
    if (!module)
        module = load_program(device, program);
    kiln_kernel *kernel = module ? module_kernel_by_id(module, entry.stub->id) : NULL;
    pthread_mutex_unlock(&device->load_lock);
    return kernel;
}

kiln_kernel *kiln_kernel_of_function(kiln_device *device, void (*function)(void)) {
    return device_check(device) == KILN_OK ? resolve(device, (struct known_stub){.function = function})
                                           : NULL;
}

/* ---- kiln_launch ---- */

/* What a thread has launched lately, so that doing it again takes no lock and no search. */
struct recent {
    void (*function)(void);
    const struct kiln_stub *stub;
    kiln_device *device;
    kiln_kernel *kernel;
    uint64_t generation;
};

enum { RECENT_BITS = 5 };

static _Thread_local struct {
    struct kiln_launch_frame *frame;
    struct recent recent[1 << RECENT_BITS];
} thread;

static struct recent *recent_slot(void (*function)(void), const kiln_device *device) {
    uint64_t hash = ((uintptr_t)function ^ (uintptr_t)device) * 0x9e3779b97f4a7c15;
    return &thread.recent[hash >> (64 - RECENT_BITS)];
}

static kiln_kernel *kernel_of_stub(kiln_device *device, const struct kiln_stub *stub) {
    struct recent *recent = recent_slot(stub->function, device);
    uint64_t now = generation;
    if (recent->stub == stub && recent->device == device && recent->generation == now)
        return recent->kernel;
    kiln_kernel *kernel = resolve(device, (struct known_stub){.function = stub->function, .stub = stub});
    if (kernel)
        *recent = (struct recent){stub->function, stub, device, kernel, now};
    return kernel;
}

int kiln_launch_begin(struct kiln_launch_frame *frame, kiln_stream *stream, const kiln_range *range,
                      size_t range_size, void (*function)(void)) {
    *frame = (struct kiln_launch_frame){thread.frame, stream,   range,
                                        range_size,   function, .status = KILN_NOT_READY};
    thread.frame = frame;
    const struct recent *recent = recent_slot(function, stream ? stream->device : NULL);
    if (recent->function == function && recent->generation == generation)
        return 1;
    if (find_entry(&(struct known_stub){.function = function}) == KILN_OK)
        return 1;
    frame->status = kiln_stream_fail(stream);
    return 0;
}

static kiln_status launch_stub(const struct kiln_launch_frame *frame, const struct kiln_stub *stub,
                               void *const *args) {
    TRY(stream_check(frame->stream));
    struct launch launch = {.kernel = kernel_of_stub(frame->stream->device, stub), .values = args};
    if (!launch.kernel)
        return kiln_stream_fail(frame->stream);
    return launch_queue(frame->stream, frame->range, frame->range_size, &launch);
}

KILN_API void kiln_stub_launch(const struct kiln_stub *stub, void *const *args) {
    struct kiln_launch_frame *frame = thread.frame;
    if (!frame || frame->function != stub->function || frame->status != KILN_NOT_READY) {
        /* The caller expects no status, and would go on with results that were never computed. */
        fprintf(stderr, "kiln: kernel '%s' was called like a function; start it with kiln_launch\n",
                stub->id);
        abort();
    }
    frame->status = launch_stub(frame, stub, args);
}

kiln_status kiln_launch_end(struct kiln_launch_frame *frame) {
    thread.frame = frame->outer;
    return frame->status;
}
