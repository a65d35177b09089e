/* What the runtime's tests add to the harness. */
#ifndef KILN_TEST_RUNTIME_CHECKS_H
#define KILN_TEST_RUNTIME_CHECKS_H

#include "conformance/harness.h"
#include "kernels.h"

#include <stdatomic.h>
#include <time.h>

#define LINE(count) KILN_RANGE(.global = {count})

/* The call fails with this status, and the message holds the text. */
#define EXPECT_ERROR(call, status, text) expect_error(__FILE__, __LINE__, call, status, text)
#define EXPECT_NULL(call, status, text) EXPECT_ERROR((call) ? KILN_OK : kiln_last_status(), status, text)
/* The same, and the failure sticks to the stream until the wait. */
#define EXPECT_STUCK(call, status, text)                                     \
    (EXPECT_ERROR(call, status, text), kiln_set_error(KILN_OK, "forgotten"), \
     EXPECT_ERROR(kiln_stream_wait(stream), status, text))

static inline void expect_error(const char *file, int line, kiln_status got, kiln_status status,
                                const char *text) {
    if (got != status || !strstr(kiln_last_error(), text))
        fail_at(file, line, "expected %s with '%s', and got %s: %s", kiln_status_name(status), text,
                kiln_status_name(got), kiln_last_error());
}

static inline bool is_on(const char *platform) {
    return strcmp(kiln_device_get_info(device).platform, platform) == 0;
}

static inline bool has_least_limits(void) {
    const char *card = getenv("KILN_CARD");
    return card && strstr(card, "minimum");
}

static inline int *zeros(kiln_stream *on, size_t count) {
    int *data = kiln_alloc(kiln_stream_device(on), count * sizeof *data);
    EXPECT_OK(kiln_fill(on, data, &(int){0}, sizeof *data, count));
    return data;
}

static inline int read_int(kiln_stream *on, const int *pointer) {
    int value = -1;
    kiln_copy(on, &value, pointer, sizeof value);
    EXPECT_OK(kiln_stream_wait(on));
    return value;
}

static inline void nap_ms(long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

/* Holds a stream up until it is opened. It gives way in the end, so that a call which should not have waited
 * fails its test rather than hanging it. */
static atomic_bool gate_is_open;

static inline void wait_at_gate(void *unused) {
    (void)unused;
    for (int i = 0; i < 30000 && !gate_is_open; i++)
        nap_ms(1);
    gate_is_open = true;
}

static inline void close_gate(kiln_stream *on) {
    gate_is_open = false;
    EXPECT_OK(kiln_stream_callback(on, wait_at_gate, NULL));
}

static inline void open_gate(void) {
    EXPECT(!atomic_exchange(&gate_is_open, true));
}

#endif
