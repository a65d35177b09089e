/* A process that leaves without a wait still prints its kernels' output and its failures, each once. PoCL's
 * cache is empty, so it is compiling the kernel as the process leaves. */
// RUN: %kilncc -O2 %s -o %t
// RUN: rm -rf %t.cache
// DEFINE: %{check} = FileCheck --implicit-check-not=kiln: --implicit-check-not=number: %s
// RUN: %on-each POCL_CACHE_DIR=%t.cache %t 2>&1 | %{check}
// RUN: %on-host %t crowded 2>&1 | %{check}
// RUN: %on-host KILN_THREADS=1 %t interrupted wait
#include <assert.h>
#include <kiln/kiln.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

KILN_KERNEL void report(int number) {
    printf("number: %d\n", number);
    assert(number >= 0);
}

static void never_return(void *unused) {
    (void)unused;
    for (;;)
        pause();
}

KILN_KERNEL void spin(int *zero) {
    for (;;)
        assert(kiln_atomic_load(zero) == 0);
}

static void leave(int number) {
    exit(number != SIGALRM); // NOLINT(bugprone-signal-handler): as many programs do
}

/* The kernel never ends, so exit must not wait for it. */
static int be_interrupted(void) {
    signal(SIGALRM, leave);
    kiln_stream *stream = kiln_stream_create(kiln_device_open("host"));
    kiln_launch(stream, KILN_RANGE(.global = {1}), spin, calloc(1, sizeof(int)));
    alarm(1);
    kiln_stream_wait(stream);
    return 1;
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc == 3)
        return be_interrupted();
    kiln_device *first = kiln_device_open("host"), *device = kiln_device_open(NULL);
    kiln_copy(kiln_stream_create(first), NULL, "", 1);
    // CHECK: number: -1
    // CHECK: kiln: work on {{.*}} failed, and no wait returned the error: {{.*}} 'number >= 0' failed
    // CHECK: kiln: work on host:0 failed, {{.*}} is NULL
    kiln_launch(kiln_stream_create(device), KILN_RANGE(.global = {1}), report, -1);
    if (argc == 1)
        return 0;
    /* A child leaves all that to its parent. */
    if (fork() == 0)
        exit(0);
    wait(NULL);
    /* Work that prints nothing does not hold the process up. */
    kiln_stream_callback(kiln_stream_create(device), never_return, NULL);
    return 0;
}
