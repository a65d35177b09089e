#include "runtime/devices/exit.h"

#include "runtime/core/device_list.h"
#include "runtime/core/queue.h"
#include "runtime/core/results.h"
#include "runtime/core/stream.h"
#include "runtime/core/trace.h"
#include "runtime/devices/platforms.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A signal's handler may have called exit while this thread held the lock. */
static bool lock_at_exit(kiln_stream *stream) {
    struct timespec limit = {.tv_sec = time(NULL) + 2};
    return pthread_mutex_timedlock(&stream->lock, &limit) == 0;
}

/* Work without results is not waited for, as the process has no use for it. */
static void collect_at_exit(kiln_stream *stream, void *unused) {
    (void)unused;
    if (!lock_at_exit(stream))
        return;
    bool is_own = stream->queued != stream->queued_at_fork, has_results = stream_has_results(stream);
    bool is_busy = stream->finished != stream->queued && !stream->wrapped;
    pthread_mutex_unlock(&stream->lock);
    if (is_own && has_results)
        stream_drain(stream);
    else if (is_own && is_busy)
        stream_query(stream);
}

static void device_collect_results(kiln_device *device) {
    wait_for_each(device, collect_at_exit, NULL);
}

static void report_failure(kiln_stream *stream, void *unused) {
    (void)unused;
    if (!lock_at_exit(stream))
        return;
    failure_report(&stream->failure, stream->device->info.id);
    pthread_mutex_unlock(&stream->lock);
}

static void device_report_failures(kiln_device *device) {
    wait_for_each(device, report_failure, NULL);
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
    return !inside_callback && thread_waits == 0;
}

/* Destructors run after this, when the drivers may be gone and nothing is worth waiting for. */
static void at_exit(void) {
    if (may_wait_at_exit())
        devices_visit(finish_and_report, NULL);
    process_is_exiting = true;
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
void watch_exit(const struct backend *backend) {
    static bool watched[PLATFORM_COUNT], main_is_watched; /* guarded by devices_lock */
    for (size_t i = 0; i < PLATFORM_COUNT; i++)
        if (backends[i] == backend && !watched[i])
            watched[i] = atexit(at_exit) == 0;
    if (backend->adds_exit_work && !main_is_watched && syscall(SYS_gettid) == getpid())
        main_is_watched = __cxa_thread_atexit_impl(before_exit, NULL, &__dso_handle) == 0;
}
