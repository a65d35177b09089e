/* Devices, sticky errors, events and callbacks. */
#include "checks.h"

TEST(device_names) {
    EXPECT_NULL(kiln_device_open("metal"), KILN_INVALID_ARGUMENT, "not 'metal'");
    EXPECT_NULL(kiln_device_open("host:1"), KILN_UNAVAILABLE, "host has 1 device");
    EXPECT_NULL(kiln_device_open("host:99999999999999999999"), KILN_UNAVAILABLE, "host has 1 device");
    EXPECT_NULL(kiln_device_open("host:-1"), KILN_INVALID_ARGUMENT, "'-1' is not");
    EXPECT_NULL(kiln_device_open("host:"), KILN_INVALID_ARGUMENT, "'' is not");
    kiln_device_info described, opened = kiln_device_get_info(device);
    EXPECT_OK(kiln_device_describe(opened.id, &described));
    EXPECT(strcmp(described.name, opened.name) == 0 && *opened.name);
    EXPECT(has_least_limits() || (opened.max_group_size >= 256 && opened.max_shared_bytes >= 32768));
    EXPECT(opened.compute_units > 0);
}

TEST(structs_of_other_sizes) {
    uint64_t older[2] = {9, 9}, newer[64];
    memset(newer, 9, sizeof newer);
    EXPECT_OK(kiln_device_stats_sized(device, (kiln_stats *)older, sizeof *older));
    EXPECT_OK(kiln_device_stats_sized(device, (kiln_stats *)newer, sizeof newer));
    EXPECT(older[0] == newer[0] && older[1] == 9 && newer[63] == 0);
}

TEST(null_handles_keep_the_message) {
    kiln_device *none = kiln_device_open("host:7");
    kiln_stream *no_stream = kiln_stream_create(none);
    kiln_module *no_module = kiln_module_load(none, "", 0);
    EXPECT(!no_stream && !no_module && !kiln_alloc(none, 1) && !kiln_event_create(none));
    EXPECT(!kiln_module_kernel(no_module, "add") && kiln_device_stats(none).launches == 0);
    EXPECT_ERROR(kiln_launch(no_stream, LINE(1), nothing), KILN_UNAVAILABLE, "'host:7'");
    EXPECT_ERROR(kiln_copy(no_stream, NULL, NULL, 1), KILN_UNAVAILABLE, "'host:7'");
    EXPECT_ERROR(kiln_stream_wait(no_stream), KILN_UNAVAILABLE, "'host:7'");
    EXPECT_ERROR(kiln_event_wait(NULL), KILN_UNAVAILABLE, "'host:7'");
    EXPECT_STUCK(kiln_launch_packed(stream, LINE(1), NULL, NULL, 0), KILN_UNAVAILABLE, "'host:7'");
    kiln_module_destroy(no_module);
    kiln_event_destroy(NULL);
    kiln_stream_destroy(no_stream);
    kiln_device_close(none);
}

static void count_call(void *counter) {
    ++*(int *)counter;
}

TEST(the_first_error_sticks_and_later_work_is_skipped) {
    int *data = zeros(stream, 1), calls = 0;
    kiln_stream *other = kiln_stream_create(device);
    kiln_launch(stream, LINE(1), add, data, 1, 1);
    kiln_copy(stream, data, "too long", 8);
    EXPECT_ERROR(kiln_launch(stream, LINE(1), add, data, 10, 1), KILN_OUT_OF_RANGE, "8 bytes");
    EXPECT_ERROR(kiln_stream_callback(stream, count_call, &calls), KILN_OUT_OF_RANGE, "8 bytes");
    EXPECT_ERROR(kiln_stream_query(stream), KILN_OUT_OF_RANGE, "8 bytes");
    kiln_copy(stream, NULL, data, 4);
    EXPECT_OK(kiln_stream_wait(other));
    EXPECT_ERROR(kiln_device_wait(device), KILN_OUT_OF_RANGE, "8 bytes");
    EXPECT_EQ(read_int(stream, data), 1);
    EXPECT_EQ(calls, 0);
    kiln_stream_destroy(other);
}

static void wait_for_own_stream(void *status) {
    *(kiln_status *)status = kiln_stream_wait(stream);
}

TEST(a_callback_cannot_deadlock_its_stream) {
    kiln_status status = KILN_OK;
    EXPECT_OK(kiln_stream_callback(stream, wait_for_own_stream, &status) || kiln_stream_wait(stream));
    EXPECT_EQ(status, KILN_UNSUPPORTED);
}

TEST(events_order_streams) {
    kiln_stream *other = kiln_stream_create(device);
    kiln_event *event = kiln_event_create(device);
    int *data = zeros(stream, 2);
    EXPECT_OK(kiln_event_query(event));
    EXPECT_OK(kiln_launch(stream, LINE(1), add, data, 0, 1) || kiln_stream_wait(stream));
    close_gate(stream);
    kiln_launch(stream, LINE(1), add, data, 5, 1);
    kiln_event_record(event, stream);
    kiln_stream_wait_event(other, event);
    kiln_copy(other, data + 1, data, sizeof *data);
    nap_ms(5);
    EXPECT_EQ(kiln_event_query(event), KILN_NOT_READY);
    EXPECT_EQ(kiln_stream_query(other), KILN_NOT_READY);
    kiln_event_destroy(event);
    open_gate();
    while (kiln_stream_query(other) == KILN_NOT_READY) /* no thread waits, and the work must still run */
        nap_ms(1);
    EXPECT_EQ(read_int(other, data + 1), 5);
    kiln_stream_destroy(other);
}

TEST(events_pass_errors_on) {
    kiln_stream *failing = kiln_stream_create(device);
    kiln_event *event = kiln_event_create(device);
    EXPECT_ERROR(kiln_copy(failing, NULL, "", 1), KILN_INVALID_ARGUMENT, "is NULL");
    kiln_event_record(event, failing);
    kiln_stream_destroy(failing);
    EXPECT_ERROR(kiln_event_wait(event), KILN_INVALID_ARGUMENT, "is NULL");
    EXPECT_STUCK(kiln_stream_wait_event(stream, event), KILN_INVALID_ARGUMENT, "is NULL");
    EXPECT_OK(kiln_event_record(event, stream) || kiln_event_wait(event));
}

static void nap_then_count(void *counter) {
    nap_ms(20);
    count_call(counter);
}

TEST(events_measure_time) {
    kiln_event *start = kiln_event_create(device), *end = kiln_event_create(device);
    double seconds;
    int calls = 0;
    EXPECT_OK(kiln_event_record(start, stream) || kiln_event_wait(start));
    EXPECT_ERROR(kiln_event_elapsed(start, end, &seconds), KILN_INVALID_ARGUMENT,
                 "end event was never recorded");
    kiln_stream_callback(stream, nap_then_count, &calls);
    kiln_event_record(end, stream);
    EXPECT_OK(kiln_event_elapsed(start, end, &seconds));
    EXPECT(calls == 1 && seconds >= 0.019 && seconds < 19);
}

TEST(events_of_another_device) {
    kiln_device *other = kiln_device_open("host");
    kiln_stream *theirs = kiln_stream_create(other);
    kiln_event *event = kiln_event_create(other);
    int calls = 0;
    kiln_stream_callback(theirs, nap_then_count, &calls);
    kiln_event_record(event, theirs);
    EXPECT_OK(kiln_stream_wait_event(stream, event) || kiln_stream_wait(stream));
    EXPECT_EQ(calls, 1);
    EXPECT_STUCK(kiln_event_record(event, stream), KILN_INVALID_ARGUMENT, "another device");
    kiln_device_close(other);
}

TEST(closing_waits_and_releases_everything) {
    static const char key;
    kiln_device *second = kiln_device_open(NULL);
    kiln_stream *busy = kiln_stream_create(second);
    int calls = 0, destroyed = 0, ignored = 0, value = 0, *data = zeros(busy, 1);
    EXPECT(kiln_device_attach(second, &key, &destroyed, count_call) == &destroyed);
    EXPECT(kiln_device_attach(second, &key, &ignored, count_call) == &destroyed);
    EXPECT(kiln_stream_attach(busy, &key, &destroyed, count_call) == kiln_stream_attachment(busy, &key));
    EXPECT(kiln_device_attachment(second, &key) == &destroyed && !kiln_device_attachment(device, &key));
    kiln_free_async(busy, kiln_alloc_async(busy, 100));
    kiln_stream_callback(busy, nap_then_count, &calls);
    kiln_launch(busy, LINE(1), add, data, 3, 1);
    kiln_copy(busy, &value, data, sizeof value);
    kiln_event_record(kiln_event_create(second), busy);
    kiln_device_close(second);
    EXPECT(calls == 1 && value == 3 && destroyed == 2 && ignored == 0);
}
