/* Launches from eight threads that never wait, with an allocation now and then, keep memory flat. */
// RUN: %build-kernels
// RUN: gcc -O1 %includes %s %link-kernels %link-runtime -o %t
// RUN: %on-host LAUNCHES=1000000 %t
// RUN: %if opencl %{ %on-opencl LAUNCHES=100000 %t %}
// RUN: %on-each-opencl LAUNCHES=20000 %t
// RUN: %if cuda %{ %on-cuda KILN_SIM_LEAKS=1 LAUNCHES=50000 %t %}
// The validation layer keeps records of its own.
// RUN: %if vulkan %{ %on-vulkan VK_INSTANCE_LAYERS= LAUNCHES=30000 %t %}
#include "Inputs/checks.h"

#include <malloc.h>
#include <pthread.h>

enum { THREADS = 8, LAUNCHES_PER_BLOCK = 100 };

static atomic_size_t peak;

static size_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void *launch_many(void *argument) {
    long launches = *(long *)argument;
    kiln_stream *own = kiln_stream_create(device);
    for (long done = 0; done < launches; done += LAUNCHES_PER_BLOCK) {
        int *data = kiln_alloc(device, 1024);
        kiln_copy(own, data, &(int){0}, sizeof *data);
        for (int i = 0; i < LAUNCHES_PER_BLOCK; i++)
            kiln_launch(own, LINE(1), add, data, 1, 1);
        kiln_free(device, data);
        if (done % 5000 == 0 && heap_bytes() > peak)
            peak = heap_bytes();
    }
    void *failure = kiln_stream_wait(own) == KILN_OK ? NULL : strdup(kiln_last_error());
    kiln_stream_destroy(own);
    return failure;
}

static void run_threads(long launches) {
    pthread_t threads[THREADS];
    long share = launches / THREADS;
    for (size_t i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, launch_many, &share) == 0);
    for (size_t i = 0; i < THREADS; i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        if (failure)
            FAIL("%s", (char *)failure);
    }
}

TEST(memory_stays_flat) {
    long launches = atol(getenv("LAUNCHES"));
    run_threads(4000);
    size_t before = heap_bytes();
    run_threads(launches);
    printf("before %zu, peak %zu, after %zu\n", before, (size_t)peak, heap_bytes());
    EXPECT(kiln_device_stats(device).launches >= (uint64_t)launches);
    EXPECT(heap_bytes() < before + (256 << 10));
    EXPECT(peak < before + (is_on("host") ? 16 << 20 : 64 << 20)); /* the queues, when all are full */
}
