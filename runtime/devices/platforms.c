#include "runtime/devices/platforms.h"

#include "runtime/base/registry.h"
#include "runtime/core/device_list.h"
#include "runtime/core/program.h"
#include "runtime/core/trace.h"

#define AS_DECLARATION(name, platform) extern const struct backend platform##_backend;
#define AS_BACKEND(name, platform) &platform##_backend,
KILN_TARGETS(AS_DECLARATION)
const struct backend *const backends[] = {KILN_TARGETS(AS_BACKEND)};

#define AS_UNSTARTED(name, platform) {.lock = PTHREAD_MUTEX_INITIALIZER},
static struct {
    pthread_mutex_t lock; /* held while its driver starts */
    bool started;
    bool inherited; /* a parent process had started it, and its threads are gone */
} platforms[] = {KILN_TARGETS(AS_UNSTARTED)};

/* ---- Fork ---- */

static bool follows_fork(const struct backend *backend) {
    return backend->stream_after_fork != NULL;
}

static void each_lock_of_survivors(int (*operation)(pthread_mutex_t *)) {
    kiln_device *device;
    kiln_stream *stream;
    LIST_FOREACH(device, &open_devices, link) {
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
    for (size_t i = 0; i < PLATFORM_COUNT; i++) {
        bool starting = pthread_mutex_trylock(&platforms[i].lock) != 0;
        platforms[i].inherited = (starting || platforms[i].started) && !follows_fork(backends[i]);
        pthread_mutex_init(&platforms[i].lock, NULL);
    }
    trace_stop_in_child();

    kiln_device *device;
    kiln_stream *stream;
    LIST_FOREACH(device, &open_devices, link) {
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

static void watch_fork(void) {
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

/* ---- Starting ---- */

static void lock_platform(size_t platform) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_fork);
    pthread_mutex_lock(&platforms[platform].lock);
}

kiln_status count_devices(size_t platform, size_t *count) {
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

bool may_have_gpu(size_t platform) {
    if (!backends[platform]->may_have_gpu || platforms[platform].inherited)
        return true;
    lock_platform(platform);
    bool may = backends[platform]->may_have_gpu();
    platforms[platform].started |= may;
    pthread_mutex_unlock(&platforms[platform].lock);
    return may;
}

kiln_status explain_unusable(size_t platform, size_t index) {
    if (!backends[platform]->explain_unusable || platforms[platform].inherited)
        return KILN_OK;
    count_devices(platform, &(size_t){0});
    lock_platform(platform);
    kiln_status status = backends[platform]->explain_unusable(index);
    pthread_mutex_unlock(&platforms[platform].lock);
    return status;
}
