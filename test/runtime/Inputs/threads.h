/* Many threads on one device. A thread returns its failure's message, as the harness serves only one. */
#include "checks.h"

#include <pthread.h>

enum { THREADS = 8, TURNS = 100 };

static void run_threads(void *(*body)(void *), void *argument) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, body, argument) == 0);
    char *failure = NULL;
    for (size_t i = 0; i < THREADS; i++) {
        void *message;
        pthread_join(threads[i], &message);
        failure = message ? message : failure;
    }
    if (failure)
        FAIL("%s", failure);
}

static void *verdict(kiln_stream *on, const int *data, int expected) {
    int got = -1;
    kiln_copy(on, &got, data, sizeof got);
    if (kiln_stream_wait(on) != KILN_OK)
        return strdup(kiln_last_error());
    return got == expected ? NULL : "a thread computed the wrong sum";
}

/* Every thread sets different arguments of the same kernel. */
static void *use_own_stream(void *shared_device) {
    static atomic_int next_amount = 1;
    int amount = next_amount++, *total = kiln_alloc(shared_device, sizeof *total);
    kiln_stream *own = kiln_stream_create(shared_device);
    kiln_copy(own, total, &(int){0}, sizeof *total);
    for (int turn = 0; turn < TURNS; turn++) {
        int *step = turn % 2 ? kiln_alloc_async(own, 1200) : kiln_alloc(shared_device, 1200);
        kiln_fill(own, step, &turn, sizeof turn, 300);
        kiln_copy(own, step + 299, total, sizeof *total);
        kiln_launch(own, LINE(300), add, step, amount, 300);
        kiln_copy(own, total, step + 299, sizeof *total);
        kiln_free_async(own, step);
        if (turn % 25 == 0) {
            kiln_stream_destroy(kiln_stream_create(shared_device));
            kiln_pool_trim(shared_device, 0);
        }
    }
    void *result = verdict(own, total, amount * TURNS);
    kiln_stream_destroy(own);
    return result;
}

TEST(a_stream_for_each_thread) {
    kiln_device *fresh = kiln_device_open(NULL);
    run_threads(use_own_stream, fresh);
    EXPECT_EQ(kiln_device_stats(fresh).compilations, 1);
    EXPECT_EQ(kiln_device_stats(fresh).launches, THREADS * TURNS);
    kiln_device_close(fresh);
}

struct common {
    int *total;
    kiln_event *event;
};

static void *use_common_stream(void *argument) {
    struct common *common = argument;
    for (int turn = 0; turn < TURNS; turn++) {
        kiln_launch(stream, LINE(300), add, common->total, 1, 1);
        kiln_launch(stream, LINE(1), report, 0);
        kiln_event_record(common->event, stream);
        if ((turn % 2 ? kiln_event_wait(common->event) : kiln_stream_wait(stream)) != KILN_OK)
            return strdup(kiln_last_error());
    }
    return NULL;
}

TEST(one_stream_for_all_threads) {
    struct common common = {zeros(stream, 1), kiln_event_create(device)};
    run_threads(use_common_stream, &common);
    EXPECT_EQ(read_int(stream, common.total), THREADS * TURNS);
}

static void *open_and_close(void *unused) {
    void *result = unused;
    for (int turn = 0; turn < 5 && !result; turn++) {
        kiln_device *own = kiln_device_open("host");
        kiln_stream *on = kiln_stream_create(own);
        int data[300] = {0};
        kiln_launch(on, LINE(300), add, data, turn, 300);
        result = verdict(on, &data[299], turn);
        kiln_device_close(own);
    }
    return result;
}

TEST(a_device_for_each_thread) {
    run_threads(open_and_close, NULL);
}
