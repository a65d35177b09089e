// Kernels share the program's variables.
// RUN: %kilncc -O2 -Wall -Wextra -Werror %targets %S/Inputs/counters.c %s -o %t && %run-everywhere
// RUN: %compile -O0 -g -no-pie %S/Inputs/counters.c && %run-again
// RUN: %compile -O2 %S/Inputs/counters.c %S/Inputs/shared_union.c && %run-again
#include "conformance/harness.h"

#include <semaphore.h>

#define ONE KILN_RANGE(.global = {1})
#define WAIT() EXPECT_OK(kiln_stream_wait(stream))

static int scale;
long total;

KILN_KERNEL void accumulate(void) {
    kiln_atomic_add(&total, scale * (long)kiln_global_id(0));
}

KILN_KERNEL void store(long *to, long value) {
    *to = value;
}

/* This comes first, before any kernel that names a variable has run. */
TEST(a_variable_is_an_argument) {
    kiln_launch(stream, ONE, store, &total, 12);
    WAIT();
    EXPECT_EQ(total, 12);
}

TEST(each_launch_sees_what_the_host_stored_before_it) {
    total = 1000;
    for (scale = 1; scale <= 3; scale++)
        kiln_launch(stream, KILN_RANGE(.global = {100}), accumulate);
    WAIT();
    EXPECT_EQ(total, 1000 + 6 * 4950);
    total = 1000; /* what the device was last sent */
    kiln_launch(stream, KILN_RANGE(.global = {2}), accumulate);
    WAIT();
    EXPECT_EQ(total, 1004);
}

TEST(on_any_stream) {
    kiln_stream *other = kiln_stream_create(device);
    total = 0;
    for (scale = 1; scale <= 6; scale++)
        kiln_launch(scale % 2 ? stream : other, KILN_RANGE(.global = {100}), accumulate);
    EXPECT_OK(kiln_stream_wait(other));
    WAIT();
    EXPECT_EQ(total, 21 * 4950);
    kiln_stream_destroy(other);
}

static void double_total(void *seen) {
    *(long *)seen = total;
    total *= 2;
}

TEST(events_callbacks_and_copies_are_in_order_with_kernels) {
    kiln_event *done = kiln_event_create(device);
    long seen = 0, copied = 0, *on_device = kiln_alloc(device, sizeof(long));
    kiln_range two = {.global = {2}};
    total = 0, scale = 5;
    kiln_launch(stream, two, accumulate);
    kiln_event_record(done, stream);
    EXPECT_OK(kiln_event_wait(done));
    EXPECT_EQ(total, 5);

    kiln_launch(stream, two, accumulate);
    kiln_stream_callback(stream, double_total, &seen);
    kiln_launch(stream, two, accumulate);
    kiln_copy(stream, on_device, &total, sizeof total); /* 25 */
    kiln_launch(stream, two, accumulate);
    kiln_copy(stream, &copied, &total, sizeof total);
    kiln_launch(stream, two, accumulate);
    kiln_copy(stream, &total, on_device, sizeof total);
    kiln_launch(stream, two, accumulate);
    WAIT();
    EXPECT(seen == 10 && copied == 30 && total == 30);
}

TEST(another_device_goes_on_from_the_first) {
    kiln_device *second = kiln_device_open(NULL);
    total = 0, scale = 1;
    kiln_launch(stream, KILN_RANGE(.global = {3}), accumulate);
    WAIT();
    kiln_launch(kiln_stream_create(second), KILN_RANGE(.global = {3}), accumulate);
    kiln_device_close(second);
    EXPECT_EQ(total, 6);
    kiln_launch(stream, KILN_RANGE(.global = {3}), accumulate);
    WAIT();
    EXPECT_EQ(total, 9);
}

enum { LONG = 50000 };
static struct {
    int by_host, by_kernel, samples[LONG];
} mixed;

KILN_KERNEL void pick_sample(int at) {
    mixed.by_kernel += mixed.samples[at];
}

TEST(only_changes_travel) {
    mixed.samples[LONG - 1] = 3;
    kiln_launch(stream, ONE, pick_sample, LONG - 1);
    mixed.by_host = 7;
    WAIT();
    EXPECT(mixed.by_host == 7 && mixed.by_kernel == 3);

    kiln_launch(stream, ONE, pick_sample, 0);
    WAIT();
    uint64_t copies = kiln_device_stats(device).copies;
    kiln_launch(stream, ONE, pick_sample, LONG - 1);
    WAIT();
    EXPECT_EQ(kiln_device_stats(device).copies, copies);
    mixed.samples[4095] = 10, mixed.samples[30000] = 100;
    kiln_launch(stream, ONE, pick_sample, 4095);
    kiln_launch(stream, ONE, pick_sample, 30000);
    WAIT();
    EXPECT_EQ(mixed.by_kernel, 116);
}

TEST(a_refused_launch_loses_no_store) {
    total = 0, scale = 9;
    kiln_launch(stream, KILN_RANGE(.global = {2}, .local = {5000}), accumulate);
    kiln_launch(stream, KILN_RANGE(.global = {2}), accumulate);
    EXPECT_EQ(kiln_stream_wait(stream), KILN_OUT_OF_RANGE);
    kiln_launch(stream, KILN_RANGE(.global = {2}), accumulate);
    WAIT();
    EXPECT_EQ(total, 9);
}

int next_ticket(void), tickets_given(void);
extern int first_ticket;

KILN_KERNEL void take_ticket(int *out) {
    *out = next_ticket();
}

TEST(of_another_file) {
    int *out = ARRAY(int, 1);
    first_ticket = 40;
    EXPECT_EQ(next_ticket(), 40);
    LAUNCH(ONE, take_ticket, ON_DEVICE(out));
    EXPECT(*out == 41 && tickets_given() == 2);
}

/* ---- Pointers ---- */

/* No kernel names these. */
static float even[64], odd[64];
static const float *source;
static float *target;

KILN_KERNEL void step(void) {
    target[kiln_global_id(0)] = source[kiln_global_id(0)] + 1;
}

KILN_KERNEL void add_one(float *to, const float *from) {
    to[kiln_global_id(0)] = from[kiln_global_id(0)] + 1;
}

TEST(in_variables_and_arguments) {
    for (int i = 0; i < 64; i++)
        even[i] = (float)i;
    for (int turn = 0; turn < 3; turn++) {
        source = turn % 2 ? odd : even;
        target = turn % 2 ? even : odd;
        kiln_launch(stream, KILN_RANGE(.global = {64}), step);
    }
    kiln_launch(stream, KILN_RANGE(.global = {60}), add_one, even + 4, odd);
    WAIT();
    EXPECT_EACH(i, 64, odd[i], i + 3);
    EXPECT_EACH(i, 64, even[i], i < 4 ? i + 2 : i);

    float *out = ARRAY(float, 64);
    target = ON_DEVICE(out);
    LAUNCH(KILN_RANGE(.global = {64}), step);
    EXPECT_EACH(i, 64, out[i], even[i] + 1);
}

struct node {
    char tag;
    struct __attribute__((packed)) {
        char gap;
        struct node *next;
    };
    const char *names[2];
};
static struct node nodes[3] = {
    {1, {0, &nodes[1]}, {"one", "first"}}, {2, {0, &nodes[2]}, {"two"}}, {3, {0, nodes}, {0}}};
static struct node *cursor = nodes;
static const char *verdict;

KILN_KERNEL void advance(int *letters) {
    *letters = (int)strlen(cursor->names[1]);
    cursor = cursor->next;
    cursor->next = cursor;
    verdict = *letters > 5 ? "long" : "short";
}

TEST(come_back_as_the_hosts) {
    int *letters = ARRAY(int, 1);
    LAUNCH(ONE, advance, ON_DEVICE(letters));
    EXPECT(*letters == 5 && cursor == &nodes[1] && nodes[1].next == &nodes[1] && nodes[2].next == nodes);
    EXPECT(strcmp(verdict, "short") == 0 && strcmp(nodes[0].names[0], "one") == 0);
    nodes[1].names[1] = "a string that only the host names";
    LAUNCH(ONE, advance, ON_DEVICE(letters));
    EXPECT(*letters == 33 && strcmp(verdict, "long") == 0);
}

/* One of these ends where another starts, whichever way the linker orders them. */
static long left[2], middle[2], right[2];

KILN_KERNEL void sum_down(long *sum, const long *end, const long *begin) {
    for (*sum = 0; begin ? end > begin : *sum < 3;)
        *sum += *--end;
}

TEST(just_past_the_end) {
    long *sums = ARRAY(long, 6), *on_device = ON_DEVICE(sums), *arrays[] = {left, middle, right};
    for (int i = 0; i < 3; i++) {
        arrays[i][0] = 10L * (i + 1), arrays[i][1] = 2;
        kiln_launch(stream, ONE, sum_down, on_device + i, arrays[i] + 2, NULL);
        kiln_launch(stream, ONE, sum_down, on_device + 3 + i, arrays[i] + 2, arrays[i]);
    }
    fetch_arrays(__FILE__, __LINE__);
    EXPECT_EACH(i, 6, sums[i], 10 * (i % 3 + 1) + 2);
}

static const int water[2] = {1, 2}, steel[2] = {3, 4}, unnamed[2] = {5, 6};
struct settings {
    int count;
    const int *materials[3];
};

KILN_KERNEL void identify(int *out, struct settings settings) {
    const int *material = settings.materials[kiln_global_id(0)];
    out[kiln_global_id(0)] = (material == water ? 10 : material == steel ? 20 : 30) + material[1];
}

TEST(to_constants) {
    int *out = ARRAY(int, 3);
    LAUNCH(KILN_RANGE(.global = {3}), identify, ON_DEVICE(out),
           (struct settings){3, {steel, unnamed, water}});
    EXPECT(out[0] == 24 && out[1] == 36 && out[2] == 12);
}

static const char *const modes[] = {"fast", "exact", "safe"};
static const char *mode;

KILN_KERNEL void next_mode(int *out, int count) {
    for (*out = 0; *out < count && mode != modes[*out];)
        ++*out;
    mode = mode == modes[1] ? modes[2] : NULL;
}

TEST(to_the_strings_of_a_table) {
    int *out = ARRAY(int, 1);
    mode = modes[1];
    LAUNCH(ONE, next_mode, ON_DEVICE(out), 3);
    EXPECT(*out == 1 && mode == modes[2]);
}

TEST(an_argument_is_read_as_it_was_at_the_launch) {
    float *out = ARRAY(float, 8), *on_device = ON_DEVICE(out);
    for (int i = 0; i < 8; i++) {
        even[0] = (float)i;
        kiln_launch(stream, ONE, add_one, on_device + i, even);
    }
    fetch_arrays(__FILE__, __LINE__);
    EXPECT_EACH(i, 8, out[i], i + 1);
}

int never_written[2] = {3, 4};

KILN_KERNEL void look_up(int *out) {
    *out = never_written[*out];
}

static void wait_for_launch(void *launched) {
    sem_wait(launched);
}

TEST(a_table_that_nothing_writes_holds_no_launch_up) {
    int *out = ARRAY(int, 1);
    *out = 1;
    int *on_device = ON_DEVICE(out);
    sem_t launched;
    sem_init(&launched, 0, 0);
    LAUNCH(ONE, look_up, on_device);
    kiln_fill(stream, on_device, &(int){0}, sizeof(int), 1);
    kiln_stream_callback(stream, wait_for_launch, &launched);
    kiln_launch(stream, ONE, look_up, on_device);
    sem_post(&launched);
    kiln_copy(stream, out, on_device, sizeof *out);
    WAIT();
    EXPECT_EQ(*out, 3);
}

static int level;

KILN_KERNEL void remember(int **place) {
    *place = &level;
}

KILN_KERNEL void raise_remembered(int **place) {
    **place += 1;
}

TEST(that_a_kernel_left_in_device_memory) {
    int **place = kiln_alloc(device, sizeof *place);
    kiln_launch(stream, ONE, remember, place);
    WAIT();
    level = 41;
    kiln_launch(stream, ONE, raise_remembered, place);
    WAIT();
    EXPECT_EQ(level, 42);
}

static int twice(int x) {
    return 2 * x;
}

static int negate(int x) {
    return -x;
}

static int (*operations[2])(int) = {twice, negate};

KILN_KERNEL void apply_and_swap(int *out) {
    int (*first)(int) = operations[0];
    out[0] = first(operations[1](*out));
    out[1] = first == negate;
    operations[0] = operations[1];
    operations[1] = first;
}

TEST(to_functions) {
    int *out = ARRAY(int, 2);
    out[0] = 3;
    LAUNCH(ONE, apply_and_swap, ON_DEVICE(out));
    EXPECT(out[0] == -6 && !out[1] && operations[0] == negate && operations[1] == twice);
    operations[1] = negate;
    LAUNCH(ONE, apply_and_swap, ON_DEVICE(out));
    EXPECT(out[0] == -6 && out[1]);
}

static struct wrapped {
    struct {
        double weight;
        short kind;
    } only;
} kept;

KILN_KERNEL void read_kinds(long *out, struct wrapped given) {
    out[0] = given.only.kind, out[1] = kept.only.kind, out[2] = level;
}

/* The padding holds the rest of an address, as it may on the stack. */
TEST(not_in_padding) {
    long *out = ARRAY(long, 3);
    int *stale = &level;
    memcpy((char *)&kept + offsetof(struct wrapped, only.kind), &stale, sizeof stale);
    LAUNCH(ONE, read_kinds, ON_DEVICE(out), kept);
    EXPECT(out[0] == (short)(uintptr_t)stale && out[1] == out[0]);
}

uintptr_t tagged = (uintptr_t)&level + 1;

KILN_KERNEL void untag(void) {
    *(int *)(tagged & ~(uintptr_t)1) += (int)(tagged & 1);
}

TEST(that_an_initialiser_casts_to_integers) {
    level = 4;
    kiln_launch(stream, ONE, untag);
    WAIT();
    EXPECT_EQ(level, 5);
}

char odd_byte, bytes[10];

KILN_KERNEL void bump_word(int at) {
    *(unsigned *)(bytes + at) += (unsigned)odd_byte;
}

TEST(bytes_can_be_read_as_words) {
    odd_byte = 3;
    kiln_launch(stream, ONE, bump_word, 4);
    WAIT();
    EXPECT_EACH(i, 10, bytes[i], i == 4 ? 3 : 0);
}

/* ---- Marked variables ---- */

static KILN_GLOBAL int touched = 1, untouched = 1;

KILN_KERNEL void triple(void) {
    touched *= 3;
    untouched *= 3;
}

TEST(marked_ones_are_shared_once_the_host_touches_them) {
    int first, second;
    touched = 2;
    kiln_launch(stream, ONE, triple);
    kiln_variable_read(stream, &first, &touched, sizeof first);
    kiln_variable_write(stream, &touched, &(int){5}, sizeof touched);
    kiln_launch(stream, ONE, triple);
    kiln_variable_read(stream, &second, &untouched, sizeof second);
    WAIT();
    EXPECT(first == 6 && touched == 15 && second == 9);
}
