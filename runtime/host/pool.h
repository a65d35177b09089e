/* The host platform's threads, which all its devices share.
 *
 * There is one worker fewer than threads, since a thread that waits for work helps to run it. Idle threads
 * spin briefly, so that a series of launches makes no system call, and then sleep. */
#ifndef KILN_RUNTIME_HOST_POOL_H
#define KILN_RUNTIME_HOST_POOL_H

#include <kiln/runtime.h>
#include <stdbool.h>
#include <sys/queue.h>

/* $KILN_THREADS, or the number of CPUs that the process may run on. */
kiln_status pool_thread_count(size_t *count);
/* Each open device holds the pool. Its threads start with the first task and end with the last device. */
void pool_hold(size_t threads);
void pool_release(void);

struct task {
    void (*run)(struct task *task);
    STAILQ_ENTRY(task) link;
};

/* Makes sure that there is a worker, so that pool_submit cannot fail. */
kiln_status pool_start(void);
/* Has a worker run the task soon. */
void pool_submit(struct task *task);

/* Returns once `done(data)` holds, and helps with loops meanwhile. Whoever makes it hold calls pool_notify.
 */
void pool_wait(bool (*done)(const void *data), const void *data);
void pool_notify(void);
/* Whether this thread has the stack that kernels are promised. */
bool pool_may_run_here(void);
/* These surround code that may block for long, during which another worker stands in. */
void pool_begin_blocking(void);
void pool_end_blocking(void);

struct loop {
    /* The workspace belongs to the calling thread, and is aligned to a page. */
    void (*body)(const void *data, uint64_t first, uint64_t end, void *workspace);
    const void *data;
    uint64_t count;
    size_t workspace_bytes;
};

/* Runs the body over [0, count), on this thread and any that are free. False if there is no memory. */
bool pool_run_loop(const struct loop *loop);

#endif
