/* With --unified-malloc, kernels follow what the program's own malloc gave. */
// RUN: %kilncc -O2 --arch=baseline -Wall -Wextra -Werror --unified-malloc -pthread %s -o %t
// RUN: %on-each KILN_SIM_LEAKS=1 %t
// RUN: %if cuda %{ %on-cuda KILN_SIM_DEVICES=2 KILN_SIM_LEAKS=1 %t devices_come_and_go %}
// A driver that cannot pin the executable keeps a mirror of the variables.
// RUN: %if cuda %{ %on-cuda KILN_SIM_DRIVER=11000 KILN_SIM_LEAKS=1 %t members_and_variables_then_a_copy %}
#define _GNU_SOURCE
#include "Inputs/checks.h"

#include <pthread.h>

struct link {
    struct link *next;
    int value;
};

static struct link *new_list(int length) {
    struct link *list = NULL;
    while (length) {
        struct link *link = malloc(sizeof *link);
        *link = (struct link){list, length--};
        list = link;
    }
    return list;
}

static void free_list(struct link *list) {
    for (struct link *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

KILN_KERNEL void accumulate(struct link **lists) {
    int sum = 0;
    for (struct link *link = lists[kiln_global_id(0)]; link; link = link->next)
        link->value = sum += link->value;
}

KILN_KERNEL void count_up(unsigned char *bytes, size_t step) {
    bytes[kiln_global_id(0) * step]++;
}

/* Each list is fresh from new_list. */
static void expect_accumulates(kiln_stream *on, struct link **lists, size_t count) {
    EXPECT_OK(kiln_launch(on, LINE(count), accumulate, lists));
    EXPECT_OK(kiln_stream_wait(on));
    for (size_t i = 0; i < count; i++) {
        int place = 0;
        for (const struct link *link = lists[i]; link; link = link->next, place++)
            EXPECT_EQ(link->value, (place + 1) * (place + 2) / 2);
        EXPECT(place > 0);
    }
}

static void expect_new_list_accumulates(kiln_stream *on) {
    struct link **lists = malloc(sizeof *lists);
    *lists = new_list(10);
    expect_accumulates(on, lists, 1);
    free_list(*lists);
    free(lists);
}

/* Of its first and last bytes. Frees the block. */
static void expect_shared(void *block, size_t size) {
    unsigned char *bytes = block;
    EXPECT(bytes);
    bytes[0] = 3, bytes[size - 1] = 5;
    EXPECT_OK(kiln_check_memory(device, bytes, size));
    LAUNCH(LINE(2), count_up, bytes, size - 1);
    EXPECT(bytes[0] == 4 && bytes[size - 1] == 6);
    free(block);
}

static struct link *early;

__attribute__((constructor)) static void build_early(void) {
    early = new_list(100);
}

TEST(memory_from_before_any_device) {
    expect_accumulates(stream, &early, 1);
}

TEST(every_function_and_size) {
    for (size_t size = 2; size < 40 << 20; size = size * 9 / 2) {
        expect_shared(malloc(size), size);
        expect_shared(calloc(size, 1), size);
        expect_shared(realloc(malloc(size / 2), size), size);
        expect_shared(aligned_alloc(256, size + -size % 256), size);
    }
    void *aligned = NULL;
    EXPECT_EQ(posix_memalign(&aligned, 16 << 20, 100), 0);
    expect_shared(aligned, 100);
}

TEST(blocks_that_glibc_allocates_or_moves) {
    static char text[5000] = {[0 ... 4998] = 'x', '\n'};
    char *line = malloc(4), *printed = NULL;
    FILE *file = fmemopen(text, sizeof text, "r");
    EXPECT_EQ(getline(&line, &(size_t){4}, file), sizeof text);
    fclose(file);
    expect_shared(line, sizeof text);
    expect_shared(strdup(kiln_device_get_info(device).platform), 5);
    EXPECT_EQ(asprintf(&printed, "%d", 12345), 5);
    expect_shared(printed, 6);
}

enum { THREADS = 4, LISTS = 8192, LENGTH = 64, SAMPLE = 64 };

static void *build_lists(void *lists) {
    for (int i = 0; i < LISTS; i++)
        ((struct link **)lists)[i] = new_list(LENGTH);
    return NULL;
}

TEST(millions_of_blocks_from_many_threads) {
    struct link **lists = calloc(THREADS * LISTS, sizeof *lists);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        EXPECT_EQ(pthread_create(&threads[i], NULL, build_lists, lists + i * LISTS), 0);
    expect_new_list_accumulates(stream);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    struct link **sample = ARRAY(struct link *, THREADS * LISTS / SAMPLE);
    for (int i = 0; i < THREADS * LISTS; i += SAMPLE)
        sample[i / SAMPLE] = lists[i];
    expect_accumulates(stream, sample, THREADS * LISTS / SAMPLE);
    for (int i = 0; i < THREADS * LISTS; i++)
        free_list(lists[i]);
    free(lists);
}

/* Each block is too large to be kept, and the next may get its address. */
TEST(large_blocks_come_and_go) {
    for (size_t size = 300 << 20; size > 65 << 20; size /= 2)
        expect_shared(malloc(size), size);
}

struct arrays {
    const int *from;
    int *to;
};
static int *addend;

KILN_KERNEL void add_arrays(struct arrays arrays) {
    size_t i = kiln_global_id(0);
    arrays.to[i] = arrays.from[i] + *addend;
}

TEST(members_and_variables_then_a_copy) {
    int *from = RANDOM_ARRAY(int, 65), *to = ARRAY(int, 65), *copy = zeros(stream, 65);
    *(addend = ARRAY(int, 1)) = 0;
    EXPECT_OK(kiln_launch(stream, LINE(65), add_arrays, (struct arrays){from, to}));
    EXPECT_OK(kiln_copy(stream, copy, to, 65 * sizeof *to));
    EXPECT_EQ(read_int(stream, copy + 64), from[64]);
    EXPECT_EACH(i, 65, to[i], from[i]);
    kiln_free(device, copy);
}

TEST(a_source_is_read_before_the_call_returns) {
    kiln_stream *fresh = kiln_stream_create(device), *held = kiln_stream_create(device);
    kiln_event *event = kiln_event_create(device);
    int *source = ARRAY(int, 3), *data = zeros(fresh, 6);
    expect_new_list_accumulates(fresh);
    close_gate(held);
    EXPECT_OK(kiln_event_record(event, held));
    EXPECT_OK(kiln_stream_wait_event(fresh, event));
    source[0] = 1, source[1] = 2, source[2] = 3;
    EXPECT_OK(kiln_fill(fresh, data + 3, source, 3 * sizeof *source, 1));
    source[2] = 0;
    open_gate();
    EXPECT_EQ(read_int(fresh, data + 5), 3);
    source[2] = 7;
    EXPECT_OK(kiln_copy(fresh, data, source, 3 * sizeof *source));
    source[2] = 0;
    EXPECT_EQ(read_int(fresh, data + 2), 7);
}

TEST(it_can_be_filled_and_registered) {
    unsigned char *bytes = ARRAY(unsigned char, 100);
    EXPECT_OK(kiln_fill(stream, bytes, "\7", 1, 100));
    EXPECT_OK(kiln_register_host(device, bytes, 100));
    LAUNCH(LINE(100), count_up, bytes, 1);
    EXPECT_OK(kiln_unregister(device, bytes));
    LAUNCH(LINE(100), count_up, bytes, 1);
    EXPECT_EACH(i, 100, bytes[i], 9);
}

struct shape {
    const struct kind {
        const char *name;
        int (*area)(int side);
    } *kind;
    const char *label;
    struct shape *next;
    int *counter;
};

static int square_area(int side) {
    return side * side;
}

static const struct kind square = {"square", square_area};
static struct shape list_end;
static int visits, side;

KILN_KERNEL void survey(const struct shape *shape, int *out) {
    for (; shape != &list_end; shape = shape->next, visits++) {
        *out += (shape->kind == &square) + shape->kind->area(side) + shape->kind->name[1] + shape->label[1];
        *shape->counter += 10;
        if (!shape->next)
            fprintf(*out ? stderr : stdout, "%s has no next\n", shape->label);
    }
}

TEST(pointers_from_it_to_variables_and_strings) {
    struct shape *shapes = ARRAY(struct shape, 2);
    shapes[0] = (struct shape){&square, "ab", &shapes[1], &visits};
    shapes[1] = (struct shape){&square, "cd", &list_end, &visits};
    static int out[2];
    for (side = 3; side < 5; side++)
        EXPECT_OK(kiln_launch(stream, LINE(1), survey, shapes, &out[side - 3]));
    EXPECT_OK(kiln_stream_wait(stream));
    EXPECT_EACH(i, 2, out[i], 2 * (1 + (i + 3) * (i + 3) + 'q') + 'b' + 'd');
    EXPECT_EQ(visits, 44);
}

TEST(the_stack_is_not_pinned) {
    unsigned char local = 0;
    if (is_on("cuda"))
        EXPECT_STUCK(kiln_launch(stream, LINE(1), count_up, &local, 1), KILN_INVALID_ARGUMENT,
                     "needs memory from kiln_alloc or malloc");
}

/* Last, as it replaces the harness's device. */
TEST(devices_come_and_go) {
    struct link **lists = malloc(2 * sizeof *lists);
    lists[0] = new_list(20), lists[1] = new_list(30);
    kiln_device *other = kiln_device_open(getenv("KILN_SIM_DEVICES") ? "cuda:1" : NULL);
    kiln_stream *other_stream = kiln_stream_create(other);
    expect_new_list_accumulates(stream);
    kiln_device_close(device);
    expect_accumulates(other_stream, lists, 1);
    kiln_device_close(other);

    free_list(lists[0]);
    lists[0] = new_list(40);
    stream = kiln_stream_create(device = kiln_device_open(NULL));
    expect_accumulates(stream, lists, 2);
}
