/* The objects behind the public handles, and what common code shares about them.
 *
 * Locks are taken in this order: the list of devices, a device's mirror_lock, its load_lock,
 * its results.release_lock, its lock, a stream's lock, the device's results.lock, the registry of memory. */
#ifndef KILN_RUNTIME_OBJECTS_H
#define KILN_RUNTIME_OBJECTS_H

#include "runtime/base/backend.h"
#include "runtime/base/bundle.h"
#include "runtime/base/error.h"
#include "runtime/base/memory.h"
#include "runtime/base/results.h"
#include "runtime/base/util.h"
#include <kiln/abi/program.h>

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

struct kiln_device {
    const struct backend *backend;
    void *state;  /* the backend's */
    void *native; /* what kiln_device_native returns */
    size_t index;
    kiln_device_info info;
    bool inherited; /* from the parent process, by a platform that cannot follow a fork */
    LIST_ENTRY(kiln_device) link;
    _Atomic uint64_t launches, copies, compilations;
    struct results results;
    pthread_mutex_t mirror_lock; /* held for a whole launch that uses the program's variables */
    LIST_HEAD(, use) uses;       /* of those variables by unfinished launches; guarded by results.lock */
    _Atomic size_t writing_uses;

    pthread_mutex_t load_lock; /* lets one thread load a program or open a kernel while the others wait */
    pthread_mutex_t lock;      /* guards what follows */
    pthread_cond_t unpinned;
    LIST_HEAD(, kiln_stream) streams;
    LIST_HEAD(, kiln_event) events;
    LIST_HEAD(, kiln_module) modules, programs;
    struct attachment *attachments;
    struct heap heap;
};

/* Memory that queued work has yet to read, such as a copy of the caller's. */
struct staging {
    STAILQ_ENTRY(staging) link;
    uint64_t ticket;
    size_t size;
    _Alignas(max_align_t) char bytes[];
};

/* Everything that has been queued on a stream up to one moment. */
struct checkpoint {
    uint64_t ticket, epoch;
};

/* A mark that tells when an exposed stream has passed a checkpoint. */
struct probe {
    void *mark; /* NULL if there is none */
    struct checkpoint point;
};

struct kiln_stream {
    kiln_device *device;
    void *native;
    void *state; /* the backend's */
    bool wrapped;

    /* Guarded by the device's lock. */
    LIST_ENTRY(kiln_stream) link;
    size_t pins; /* threads that wait for it on the device's behalf */
    struct attachment *attachments;

    pthread_mutex_t lock; /* guards what follows; never held while waiting for the stream */
    /* Each piece of work has a ticket. Those up to `finished` are known to be done. */
    uint64_t queued;
    _Atomic uint64_t finished;
    uint64_t last_callback; /* or awaited event: work that the caller may be holding up */
    bool exposed;           /* other code may queue work on the native handle */
    struct probe probe;
    uint64_t oldest; /* no unfinished work can use memory that was freed before the heap had this epoch */
    STAILQ_HEAD(, staging) staging;
    size_t staged_bytes;
    uintptr_t written_from, written_to; /* the host memory that unfinished work may write */
    struct trace_track *track;          /* NULL unless tracing */
    struct batch *open_batch;           /* results whose copies are not yet queued */
    struct batch *last_batch;           /* NULL once a wait has collected them all */
    struct logs *logs;                  /* NULL until a kernel needs one */
    uint64_t queued_at_fork;            /* the work up to this ticket is the parent's to collect */
    struct failure failure;
};

struct kiln_module {
    kiln_device *device;
    void *native;
    LIST_ENTRY(kiln_module) link;
    void *bytes;                        /* NULL for a program, whose bundle stays where it is */
    const struct kiln_program *program; /* NULL again once its library is unloaded */
    struct bundle bundle;
    struct mirror *mirror; /* of the program's variables; NULL until a launch needs it */
    void *by_name, *by_id; /* tsearch trees of its kernels */
};

struct kiln_kernel {
    struct signature signature; /* first, since the module's trees compare signatures */
    kiln_module *module;
    void *native; /* NULL until it is opened */
    size_t index; /* among the bundle's kernels */
    bool listed;  /* by the bundle; otherwise it was asked for by name, and owns its name and parameters */
    bool has_signature;
    size_t max_group_size;
    size_t shared_bytes; /* static, as the device counts it */
};

/* ---- device.c ---- */

/* Fails for NULL, for a device that did not survive a fork, and inside a callback. */
kiln_status device_check(kiln_device *device);
/* Makes a device that only lacks what backend->open sets. device_publish finishes it or, given a failure,
 * destroys it. */
kiln_device *device_new(const struct backend *backend, size_t index, const kiln_device_info *info);
kiln_device *device_publish(kiln_device *device, kiln_status status);
/* Visits the open devices, none of which can close meanwhile. Does nothing once the process is exiting. */
void devices_visit(void (*visit)(kiln_device *device, const void *data), const void *data);

/* ---- attach.c ---- */

void attachments_destroy(kiln_device *device, struct attachment **attachments);

/* ---- stream.c ---- */

kiln_status stream_check(kiln_stream *stream);
/* Work is queued between these two, with the stream locked. If stream_begin fails, the work is skipped and
 * stream_end must not follow. stream_end makes a failure stick, and returns it. */
kiln_status stream_begin(kiln_stream *stream);
kiln_status stream_end(kiln_stream *stream, kiln_status status);
/* For work that turns out to be empty: returns the error that has stuck, if any. */
kiln_status stream_skip(kiln_stream *stream);
/* Makes the latest failure stick, if `status` is one, and returns the status. */
kiln_status stream_stick(kiln_stream *stream, kiln_status status);
/* Waits. A failure sticks and is returned, but one that had stuck before is left for kiln_stream_wait. */
kiln_status stream_drain(kiln_stream *stream);
/* Drains the stream if its unfinished work may write this host memory. */
kiln_status stream_wait_for_writers(kiln_stream *stream, const void *start, size_t bytes);
/* Drains each stream, and keeps the thread's latest failure as it is. */
void device_drain(kiln_device *device);
/* For a stream of the runtime's own: destroys it, and returns its first failure. */
kiln_status stream_close(kiln_stream *stream);
/* At exit, these wait for the streams that have results, and report the failures that have stuck. */
void device_collect_results(kiln_device *device);
void device_report_failures(kiln_device *device);
/* Memory that was freed before this epoch can be released without waiting. Needs the device's lock. */
uint64_t device_safe_epoch(kiln_device *device);
bool inside_callback(void);
/* Not 0 while this thread waits for work, which it may be running itself. */
extern _Thread_local unsigned thread_waits;
/* These two come after stream_begin. stream_stage gives memory that lives until the work is done, or NULL. */
void *stream_stage(kiln_stream *stream, size_t bytes);
void stream_note_write(kiln_stream *stream, uintptr_t from, uintptr_t to);

/* Needs the stream's lock. */
static inline bool stream_has_results(const kiln_stream *stream) {
    return stream->open_batch || stream->last_batch;
}

/* ---- copy.c ---- */

/* Queues a copy with no check, trace or count. Needs the stream's lock, and both sides must outlive it. */
kiln_status stream_copy(kiln_stream *stream, void *to, const struct region *to_region, const void *from,
                        const struct region *from_region, size_t bytes);

/* ---- mirror.c ---- */

/* Waits for the launches that may write program variables among these bytes of the host's. */
void mirror_settle(kiln_device *device, const void *start, size_t bytes);

/* ---- module.c ---- */

/* Reads and loads module->bundle from `bytes`. The caller frees the module if this fails. */
kiln_status module_open(kiln_module *module, const void *bytes, size_t size);
/* Says that the module has no `wanted` for its device. */
kiln_status fail_no_image(const kiln_module *module, const char *wanted);
void module_free(kiln_module *module);
/* Needs the device's load_lock. */
kiln_kernel *module_kernel_by_id(kiln_module *module, const char *id);

/* ---- program.c ---- */

/* Makes every thread look its kernels up again. */
void programs_invalidate(void);
extern pthread_rwlock_t stubs_lock;
/* True if each executable and library with kernels passes. None can be unloaded meanwhile. */
typedef bool program_test(const struct kiln_program *program, const void *data);
bool programs_all(program_test *test, const void *data);

/* ---- range.c ---- */

/* Sets launch->local and launch->groups for launch->kernel, or says why the range cannot run. */
kiln_status range_resolve(const kiln_range *range, struct launch *launch);
size_t preferred_group_size(const kiln_kernel *kernel);

/* ---- launch.c ---- */

/* Checks and queues a launch whose kernel and arguments are set. Any failure sticks. */
kiln_status launch_queue(kiln_stream *stream, const kiln_range *range, size_t range_size,
                         struct launch *launch);

#endif
