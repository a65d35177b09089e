/* The runtime's own threads. */
#ifndef KILN_RUNTIME_THREAD_H
#define KILN_RUNTIME_THREAD_H

#include <pthread.h>

/* As pthread_create. Signals go to the program's own threads, except those that a fault or a profiler raises. */
int start_own_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                     void *data);

#endif
