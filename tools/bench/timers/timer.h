/* What main.c needs from a runtime in order to check and time it. Each function exits if it fails. */
#ifndef KILN_BENCH_TIMER_H
#define KILN_BENCH_TIMER_H

#include "../cases.h"

/* `folder` is the program's argument, or NULL. */
void timer_open(const char *folder);
/* Makes the named kernel the one that timer_launch() runs. */
void timer_select(const char *name);

void *timer_alloc(size_t size);
void timer_free(void *buffer);
void timer_write(void *buffer, const void *from, size_t size);
void timer_read(void *to, void *buffer, size_t size);

/* values[i] points to argument i: to the value, or to what timer_alloc() returned. */
void timer_bind(const struct bench_problem *problem, void *const *values);
/* Launches and waits. If `local` is NULL, the runtime picks the size of a group. */
void timer_launch(const size_t *global, const size_t *local);
/* The same, but it need not wait. */
void timer_enqueue(const size_t *global, const size_t *local);

__attribute__((format(printf, 1, 2))) _Noreturn void die(const char *format, ...);

static inline size_t passed_size(const struct bench_arg *arg) {
    return arg->kind == BENCH_VALUE ? arg->size : sizeof(void *);
}

#endif
