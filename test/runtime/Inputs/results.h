/* A kernel's output and failure reach the host wherever it learns that the kernel is done. */
#include "checks.h"
#include "conformance/capture.h"

#define NEGATIVE "assertion 'number >= 0' failed"

static kiln_status poll_event(kiln_event *event) {
    kiln_status status;
    while ((status = kiln_event_query(event)) == KILN_NOT_READY)
        nap_ms(1);
    return status;
}

static kiln_status time_event(kiln_event *event) {
    return kiln_event_elapsed(event, event, &(double){0});
}

static kiln_status await_on(kiln_device *owner, kiln_event *event) {
    kiln_stream *other = kiln_stream_create(owner);
    kiln_stream_wait_event(other, event);
    kiln_status status = kiln_stream_wait(other);
    kiln_stream_destroy(other);
    return status;
}

static kiln_status await_on_other_stream(kiln_event *event) {
    return await_on(device, event);
}

static kiln_status await_on_other_device(kiln_event *event) {
    kiln_device *other = kiln_device_open("host");
    kiln_status status = await_on(other, event);
    kiln_device_close(other);
    return status;
}

static kiln_status await_through_two_streams(kiln_event *event) {
    kiln_stream *between = kiln_stream_create(device);
    kiln_event *relay = kiln_event_create(device);
    kiln_stream_wait_event(between, event);
    kiln_event_record(relay, between);
    kiln_status status = await_on(device, relay);
    kiln_stream_destroy(between);
    return status;
}

TEST(events_bring_output_and_failures) {
    static kiln_status (*const ways[])(kiln_event *) = {
        kiln_event_wait,       poll_event, time_event, await_on_other_stream, await_through_two_streams,
        await_on_other_device,
    };
    kiln_event *event = kiln_event_create(device);
    for (size_t i = 0; i < COUNT(ways); i++) {
        kiln_status status;
        kiln_launch(stream, LINE(1), report, 5);
        kiln_event_record(event, stream);
        const char *out = OUTPUT_OF(stdout, status = ways[i](event));
        EXPECT_OK(status);
        EXPECT_TEXT(out, "5\n");
        kiln_launch(stream, LINE(1), report, -5);
        kiln_event_record(event, stream);
        out = OUTPUT_OF(stdout, status = ways[i](event), ways[i](event));
        EXPECT_TEXT(out, "-5\n");
        EXPECT_ERROR(status, KILN_DEVICE_ERROR, NEGATIVE);
        EXPECT_STUCK(kiln_launch(stream, LINE(1), nothing), KILN_DEVICE_ERROR, NEGATIVE);
        EXPECT_ERROR(kiln_event_query(event), KILN_DEVICE_ERROR, NEGATIVE);
    }
}

/* The second launch prints more than comes with an event's own copy. */
TEST(an_event_brings_only_what_is_before_it) {
    enum { MANY = 1024 };
    kiln_event *events[4];
    EXPECT_OK(kiln_launch(stream, LINE(1), report, 0) || kiln_stream_wait(stream));
    close_gate(stream);
    for (int i = 0; i < 4; i++) {
        kiln_launch(stream, LINE(i == 1 ? MANY : 1), report, i == 2 ? -3 : i + 1);
        kiln_event_record(events[i] = kiln_event_create(device), stream);
    }
    EXPECT_EQ(kiln_event_query(events[0]), KILN_NOT_READY);
    open_gate();
    kiln_status first, second, last;
    const char *one = OUTPUT_OF(stdout, first = kiln_event_wait(events[0]));
    const char *twos = OUTPUT_OF(stdout, second = kiln_event_wait(events[1]));
    const char *rest = OUTPUT_OF(stdout, last = kiln_event_wait(events[3]));
    EXPECT(first == KILN_OK && second == KILN_OK && strlen(twos) == 2 * MANY);
    EXPECT_TEXT(one, "1\n");
    EXPECT_TEXT(rest, "-3\n4\n");
    EXPECT_STUCK(last, KILN_DEVICE_ERROR, NEGATIVE);
    EXPECT_OK(kiln_event_wait(events[1]));
    EXPECT_ERROR(kiln_event_wait(events[2]), KILN_DEVICE_ERROR, NEGATIVE);
}

/* In all there is more than a log holds. */
TEST(waiting_for_events_makes_room_for_output) {
    enum { ITEMS = 1024, TURNS = 40 };
    setenv("KILN_PRINTF_MB", "1", true);
    kiln_stream *small = kiln_stream_create(device);
    kiln_event *event = kiln_event_create(device);
    size_t printed = 0;
    for (int turn = 0; turn < TURNS; turn++) {
        kiln_launch(small, LINE(ITEMS), report, 7);
        kiln_event_record(event, small);
        printed += strlen(OUTPUT_OF(stdout, kiln_event_wait(event)));
    }
    unsetenv("KILN_PRINTF_MB");
    kiln_stream_destroy(small);
    EXPECT_EQ(printed, 2 * ITEMS * TURNS);
}

static void say_called(void *unused) {
    (void)unused;
    puts("called");
    fflush(stdout);
}

/* The callback is on the kernel's stream, or on one that awaits it. */
static kiln_status report_and_call(kiln_stream *caller, int number) {
    kiln_event *event = kiln_event_create(device);
    kiln_launch(stream, LINE(1), report, number);
    if (caller != stream) {
        kiln_event_record(event, stream);
        kiln_stream_wait_event(caller, event);
    }
    kiln_stream_callback(caller, say_called, NULL);
    return kiln_stream_wait(caller);
}

TEST(a_callback_follows_output_and_is_skipped_after_a_failure) {
    kiln_stream *callers[] = {stream, kiln_stream_create(device)};
    for (size_t i = 0; i < COUNT(callers); i++) {
        kiln_status status;
        const char *out = OUTPUT_OF(stdout, report_and_call(callers[i], 1),
                                    status = report_and_call(callers[i], -2), kiln_stream_wait(stream));
        EXPECT_TEXT(out, "1\ncalled\n-2\n");
        EXPECT_ERROR(status, KILN_DEVICE_ERROR, NEGATIVE);
    }
    kiln_stream_destroy(callers[1]);
}

TEST(a_failure_that_no_wait_returns_is_printed) {
    kiln_device *second = kiln_device_open(NULL);
    kiln_stream *streams[4];
    for (size_t i = 0; i < COUNT(streams); i++)
        streams[i] = kiln_stream_create(second);
    const char *out, *err;
    kiln_launch(streams[0], LINE(1), report, -1);
    err = OUTPUT_OF(stderr, out = OUTPUT_OF(stdout, kiln_stream_destroy(streams[0])));
    EXPECT(strcmp(out, "-1\n") == 0 && strstr(err, "no wait returned the error: ") && strstr(err, NEGATIVE));

    kiln_copy(streams[1], NULL, "", 1);
    EXPECT(strstr(kiln_last_error(), "is NULL"));
    EXPECT_EQ(strlen(OUTPUT_OF(stderr, kiln_stream_destroy(streams[1]))), 0);

    kiln_copy(streams[2], NULL, "", 1);
    kiln_copy(streams[3], NULL, "a", 2);
    err = OUTPUT_OF(stderr, kiln_device_wait(second));
    EXPECT(strstr(err, "of 1 bytes is NULL") && !strstr(err, "2 bytes"));
    EXPECT(strstr(kiln_last_error(), "of 2 bytes is NULL"));

    kiln_launch(streams[2], LINE(1), report, -2);
    err = OUTPUT_OF(stderr, out = OUTPUT_OF(stdout, kiln_device_close(second)));
    EXPECT(strcmp(out, "-2\n") == 0 && strstr(err, NEGATIVE));
}

static void produce(void *place) {
    nap_ms(20);
    *(int *)place = 42;
}

TEST(a_copy_reads_what_a_callback_wrote) {
    kiln_stream *other = kiln_stream_create(device);
    kiln_event *event = kiln_event_create(device);
    int *data = zeros(stream, 2), source[2] = {0};
    kiln_stream_callback(stream, produce, &source[0]);
    kiln_copy(stream, data, &source[0], sizeof *data);
    kiln_stream_callback(other, produce, &source[1]);
    kiln_event_record(event, other);
    kiln_stream_wait_event(stream, event);
    kiln_copy(stream, data + 1, &source[1], sizeof *data);
    EXPECT(read_int(stream, data) == 42 && read_int(stream, data + 1) == 42);
    kiln_stream_destroy(other);
}
