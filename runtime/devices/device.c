/* Choosing, opening and closing devices, and what happens to them at a fork and at exit. */
#include "runtime/base/objects.h"
#include "runtime/core/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define AS_BACKEND(name, platform) &platform##_backend,
static const struct backend *const backends[] = {KILN_TARGETS(AS_BACKEND)};
enum { HOST = COUNT(backends) - 1 };

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, kiln_device) devices;
static atomic_bool exiting;

#define AS_UNSTARTED(name, platform) {.lock = PTHREAD_MUTEX_INITIALIZER},
static struct {
    pthread_mutex_t lock; /* held while its driver starts */
    bool started;
    bool inherited; /* a parent process had started it, and its threads are gone */
} platforms[] = {KILN_TARGETS(AS_UNSTARTED)};

/* ---- Fork and exit ---- */

static bool follows_fork(const struct backend *backend) {
    return backend->stream_after_fork != NULL;
}

static void each_lock_of_survivors(int (*operation)(pthread_mutex_t *)) {
    kiln_device *device;
    kiln_stream *stream;
    LIST_FOREACH(device, &devices, link) {
        if (!follows_fork(device->backend))
            continue;
        /* The list of streams may be read only while the device is locked. */
        if (operation == pthread_mutex_lock) {
            operation(&device->load_lock);
            operation(&device->lock);
        }
        LIST_FOREACH(stream, &device->streams, link)
            operation(&stream->lock);
        operation(&device->results.lock);
        if (operation == pthread_mutex_unlock) {
            operation(&device->lock);
            operation(&device->load_lock);
        }
    }
}

static void before_fork(void) {
    pthread_mutex_lock(&devices_lock);
    each_lock_of_survivors(pthread_mutex_lock);
    pthread_rwlock_rdlock(&stubs_lock);
    pthread_rwlock_rdlock(&registry_lock);
}

static void after_fork(void) {
    pthread_rwlock_unlock(&registry_lock);
    pthread_rwlock_unlock(&stubs_lock);
    each_lock_of_survivors(pthread_mutex_unlock);
    pthread_mutex_unlock(&devices_lock);
}

/* Only this thread exists now, so nothing may go on counting the others as readers or waiters. */
static void after_fork_in_child(void) {
    after_fork();
    registry_lock = stubs_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    for (size_t i = 0; i < COUNT(backends); i++) {
        bool starting = pthread_mutex_trylock(&platforms[i].lock) != 0;
        platforms[i].inherited = (starting || platforms[i].started) && !follows_fork(backends[i]);
        pthread_mutex_init(&platforms[i].lock, NULL);
    }
    trace_stop_in_child();

    kiln_device *device;
    kiln_stream *stream;
    LIST_FOREACH(device, &devices, link) {
        device->inherited = !follows_fork(device->backend);
        if (device->inherited)
            continue;
        pthread_cond_init(&device->unpinned, NULL);
        pthread_mutex_init(&device->mirror_lock, NULL);
        pthread_mutex_init(&device->results.release_lock, NULL);
        LIST_FOREACH(stream, &device->streams, link) {
            stream->pins = 0;
            stream->queued_at_fork = stream->queued;
            failure_mark_known(&stream->failure);
            device->backend->stream_after_fork(stream);
        }
    }
}

static void finish_work(kiln_device *device, const void *unused) {
    (void)unused;
    if (trace_is_on())
        device_drain(device);
    else
        device_collect_results(device);
}

static void finish_and_report(kiln_device *device, const void *unused) {
    finish_work(device, unused);
    device_report_failures(device);
}

/* A callback may call exit, and so may the handler of a signal that interrupts a wait. */
static bool may_wait_at_exit(void) {
    return !inside_callback() && thread_waits == 0;
}

/* Destructors run after this, when the drivers may be gone and nothing is worth waiting for. */
static void at_exit(void) {
    if (may_wait_at_exit())
        devices_visit(finish_and_report, NULL);
    exiting = true;
}

static void watch_fork(void) {
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

static void before_exit(void *unused) {
    if (may_wait_at_exit())
        devices_visit(finish_work, unused);
}

/* glibc's, for C++'s thread_local objects. */
int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *library);
extern void *__dso_handle;

/* Exit handlers run newest first, so at_exit is registered again after each driver has registered its own.
 * PoCL's compiler adds more as it works. Only the main thread's destructors are sure to run before those. */
static void watch_exit(const struct backend *backend) {
    static bool watched[COUNT(backends)], main_is_watched; /* guarded by devices_lock */
    for (size_t i = 0; i < COUNT(backends); i++)
        if (backends[i] == backend && !watched[i])
            watched[i] = atexit(at_exit) == 0;
    if (backend->adds_exit_work && !main_is_watched && syscall(SYS_gettid) == getpid())
        main_is_watched = __cxa_thread_atexit_impl(before_exit, NULL, &__dso_handle) == 0;
}

void devices_visit(void (*visit)(kiln_device *device, const void *data), const void *data) {
    if (exiting)
        return;
    kiln_device *device;
    pthread_mutex_lock(&devices_lock);
    LIST_FOREACH(device, &devices, link)
        if (!device->inherited)
            visit(device, data);
    pthread_mutex_unlock(&devices_lock);
}

/* ---- Choosing ---- */

struct choice {
    size_t platform, index;
    kiln_device_info info;
};

static void lock_platform(size_t platform) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_fork);
    pthread_mutex_lock(&platforms[platform].lock);
}

static kiln_status count_devices(size_t platform, size_t *count) {
    if (platforms[platform].inherited)
        return kiln_set_error(KILN_UNAVAILABLE,
                              "%s cannot be used after a fork, as the parent had started it",
                              backends[platform]->name);
    lock_platform(platform);
    kiln_status status = backends[platform]->count(count);
    platforms[platform].started |= status == KILN_OK;
    pthread_mutex_unlock(&platforms[platform].lock);
    return status;
}

static kiln_status describe(struct choice *choice) {
    choice->info = (kiln_device_info){0};
    return backends[choice->platform]->describe(choice->index, &choice->info);
}

static void name_device(kiln_device_info *info, const struct backend *backend, size_t index) {
    snprintf(info->platform, sizeof info->platform, "%s", backend->name);
    snprintf(info->id, sizeof info->id, "%s:%zu", backend->name, index);
}

/* The platform's first GPU, or else its first device. */
static kiln_status choose_in_platform(struct choice *choice) {
    size_t count = 0;
    TRY(count_devices(choice->platform, &count));
    for (choice->index = 0; choice->index < count; choice->index++) {
        TRY(describe(choice));
        if (choice->info.features & KILN_FEATURE_GPU)
            return KILN_OK;
    }
    choice->index = 0;
    return describe(choice);
}

static bool fits(const kiln_device_info *info, const struct signature *kernel) {
    const size_t *size = kernel->required_size;
    return (!(kernel->flags & KILN_USES_DOUBLE) || (info->features & KILN_FEATURE_DOUBLE)) &&
           size[0] * size[1] * size[2] <= info->max_group_size &&
           kernel->shared_bytes <= info->max_shared_bytes;
}

static bool can_run(const struct kiln_program *program, const void *data) {
    const struct choice *choice = data;
    const struct backend *backend = backends[choice->platform];
    if (backend == &host_backend)
        return program->host != NULL;
    struct bundle bundle = {0};
    bool can = bundle_read(&bundle, program->bundle, program->bundle_size) == KILN_OK &&
               backend->can_load(choice->index, &bundle);
    for (size_t i = 0; can && i < bundle.kernel_count; i++)
        can = fits(&choice->info, &bundle.kernels[i]);
    bundle_free(&bundle);
    return can;
}

/* Spares the process the side effects of a driver that is only for CPUs. */
static bool may_have_gpu(size_t platform) {
    if (!backends[platform]->may_have_gpu || platforms[platform].inherited)
        return true;
    lock_platform(platform);
    bool may = backends[platform]->may_have_gpu();
    platforms[platform].started |= may;
    pthread_mutex_unlock(&platforms[platform].lock);
    return may;
}

static bool find_device(struct choice *choice, bool is_gpu, bool must_run_programs) {
    size_t count = 0;
    if ((is_gpu && !may_have_gpu(choice->platform)) || count_devices(choice->platform, &count) != KILN_OK)
        return false;
    for (choice->index = 0; choice->index < count; choice->index++)
        if (describe(choice) == KILN_OK && is_gpu == ((choice->info.features & KILN_FEATURE_GPU) != 0) &&
            (!must_run_programs || programs_all(can_run, choice)))
            return true;
    return false;
}

static bool find_other_than_host(struct choice *choice, bool is_gpu, bool must_run_programs) {
    for (choice->platform = 0; choice->platform < HOST; choice->platform++)
        if (find_device(choice, is_gpu, must_run_programs))
            return true;
    return false;
}

/* If no device can run every kernel, the launch of one says why. */
static kiln_status choose_best(struct choice *choice) {
    struct failure before;
    failure_save(&before);
    bool found = find_other_than_host(choice, true, true);
    if (!found && !programs_all(can_run, &(struct choice){.platform = HOST}))
        found = find_other_than_host(choice, false, true) || find_other_than_host(choice, true, false);
    failure_restore(&before); /* a missing platform is no failure here */
    if (found)
        return KILN_OK;
    choice->platform = HOST;
    return choose_in_platform(choice);
}

static kiln_status find_platform(const char *name, size_t length, size_t *platform) {
    for (*platform = 0; *platform < COUNT(backends); ++*platform)
        if (strlen(backends[*platform]->name) == length &&
            memcmp(backends[*platform]->name, name, length) == 0)
            return KILN_OK;
    return kiln_set_error(KILN_INVALID_ARGUMENT, "the platforms are %s, not '%.*s'", KILN_PLATFORMS_TEXT,
                          (int)length, name);
}

static kiln_status choose_by_name(const char *name, struct choice *choice) {
    size_t length = strcspn(name, ":");
    TRY(find_platform(name, length, &choice->platform));
    if (!name[length])
        return choose_in_platform(choice);

    const char *digits = name + length + 1;
    if (!*digits || digits[strspn(digits, "0123456789")])
        return kiln_set_error(KILN_INVALID_ARGUMENT, "'%s' is not a device's number", digits);
    size_t count = 0;
    TRY(count_devices(choice->platform, &count));
    choice->index = strtoul(digits, NULL, 10);
    if (choice->index >= count)
        return kiln_set_error(KILN_UNAVAILABLE, "%s has %zu device%s, numbered from 0",
                              backends[choice->platform]->name, count, count == 1 ? "" : "s");
    return describe(choice);
}

static kiln_status choose(const char *name, struct choice *choice) {
    const char *wanted = name ? name : getenv("KILN_DEVICE");
    if (!name && (!wanted || !*wanted))
        return choose_best(choice);
    kiln_status status = choose_by_name(wanted, choice);
    if (status != KILN_OK)
        kiln_set_error(status, "no device '%s'%s: %s", wanted, name ? "" : " (from KILN_DEVICE)",
                       kiln_last_error());
    return status;
}

const char *kiln_platform_name(size_t index) {
    return index < COUNT(backends) ? backends[index]->name : NULL;
}

size_t kiln_device_count(const char *platform) {
    size_t found, count = 0;
    const char *name = platform ? platform : "";
    bool ok = find_platform(name, strlen(name), &found) == KILN_OK && count_devices(found, &count) == KILN_OK;
    return ok ? count : 0;
}

kiln_status kiln_device_describe_sized(const char *name, kiln_device_info *info, size_t size) {
    if (!info)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "the place for a device's description is NULL");
    memset(info, 0, size);
    struct choice choice;
    TRY(choose(name, &choice));
    name_device(&choice.info, backends[choice.platform], choice.index);
    copy_sized(info, size, &choice.info, sizeof choice.info);
    return KILN_OK;
}

/* ---- Opening and closing ---- */

kiln_status device_check(kiln_device *device) {
    if (!device)
        return fail_null("device");
    if (inside_callback())
        return kiln_set_error(KILN_UNSUPPORTED, "a stream's callback cannot use %s, or any device",
                              device->info.id);
    if (device->inherited)
        return kiln_set_error(KILN_UNAVAILABLE, "%s was opened before a fork, and only the parent can use it",
                              device->info.id);
    return KILN_OK;
}

kiln_device *device_new(const struct backend *backend, size_t index, const kiln_device_info *info) {
    kiln_device *device = trace_start() == KILN_OK ? new_object(sizeof *device, "a device") : NULL;
    if (!device)
        return NULL;
    device->backend = backend;
    device->index = index;
    device->info = *info;
    name_device(&device->info, backend, index);
    pthread_mutex_init(&device->load_lock, NULL);
    pthread_mutex_init(&device->lock, NULL);
    pthread_cond_init(&device->unpinned, NULL);
    pthread_mutex_init(&device->mirror_lock, NULL);
    results_init(&device->results);
    heap_init(&device->heap);
    return device;
}

static void device_free(kiln_device *device) {
    device->backend->close(device);
    pthread_cond_destroy(&device->unpinned);
    pthread_mutex_destroy(&device->lock);
    pthread_mutex_destroy(&device->load_lock);
    pthread_mutex_destroy(&device->mirror_lock);
    pthread_mutex_destroy(&device->results.lock);
    pthread_mutex_destroy(&device->results.release_lock);
    free(device);
}

kiln_device *device_publish(kiln_device *device, kiln_status status) {
    if (status != KILN_OK) {
        kiln_set_error(status, "cannot open %s: %s", device->info.id, kiln_last_error());
        device_free(device);
        return NULL;
    }
    pthread_mutex_lock(&devices_lock);
    watch_exit(device->backend);
    LIST_INSERT_HEAD(&devices, device, link);
    pthread_mutex_unlock(&devices_lock);
    return device;
}

kiln_device *kiln_device_open(const char *name) {
    struct choice choice;
    if (choose(name, &choice) != KILN_OK)
        return NULL;
    kiln_device *device = device_new(backends[choice.platform], choice.index, &choice.info);
    return device ? device_publish(device, device->backend->open(device, choice.index)) : NULL;
}

void kiln_device_close(kiln_device *device) {
    if (!device || device_check(device) != KILN_OK)
        return;
    kiln_stream *stream;
    device_drain(device);
    LIST_FOREACH(stream, &device->streams, link)
        attachments_destroy(device, &stream->attachments);
    attachments_destroy(device, &device->attachments);

    pthread_mutex_lock(&devices_lock);
    LIST_REMOVE(device, link);
    pthread_mutex_unlock(&devices_lock);
    programs_invalidate();
    while (!LIST_EMPTY(&device->streams))
        kiln_stream_destroy(LIST_FIRST(&device->streams));
    while (!LIST_EMPTY(&device->events))
        kiln_event_destroy(LIST_FIRST(&device->events));
    while (!LIST_EMPTY(&device->modules))
        kiln_module_destroy(LIST_FIRST(&device->modules));
    while (!LIST_EMPTY(&device->programs))
        kiln_module_destroy(LIST_FIRST(&device->programs));
    heap_destroy(device);
    device_free(device);
}

/* ---- Queries ---- */

kiln_status kiln_device_get_info_sized(kiln_device *device, kiln_device_info *info, size_t size) {
    memset(info, 0, size);
    if (!device)
        return fail_null("device");
    copy_sized(info, size, &device->info, sizeof device->info);
    return KILN_OK;
}

kiln_status kiln_device_stats_sized(kiln_device *device, kiln_stats *stats, size_t size) {
    memset(stats, 0, size);
    TRY(device_check(device));
    pthread_mutex_lock(&device->lock);
    kiln_stats now = {
        .launches = device->launches,
        .allocations = device->heap.allocations,
        .compilations = device->compilations,
        .copies = device->copies,
        .bytes_in_use = device->heap.used_bytes,
        .bytes_pooled = device->heap.pooled_bytes,
    };
    pthread_mutex_unlock(&device->lock);
    copy_sized(stats, size, &now, sizeof now);
    return KILN_OK;
}

void *kiln_device_native(kiln_device *device) {
    if (device_check(device) != KILN_OK)
        return NULL;
    if (!device->native)
        kiln_set_error(KILN_UNSUPPORTED, "%s has no native handles", device->info.id);
    return device->native;
}
