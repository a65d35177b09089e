#include "runtime/base/thread.h"

#include "runtime/base/util.h"

#include <signal.h>

int start_own_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                     void *data) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF};
    for (size_t i = 0; i < COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, attributes, function, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
