/* Launches each random kernel in several shapes, and prints a checksum of what each launch wrote. */
#include <kiln/runtime.h>
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

static const kiln_range shapes[] = {
    {.global = {192, 2}, .local = {64, 1}},      {.global = {111, 4}, .local = {37, 2}},
    {.global = {32, 4, 4}, .local = {16, 2, 2}}, {.global = {250, 1}, .local = {250, 1}},
    {.global = {15, 6}, .local = {5, 3}},        {.global = {40, 1}, .local = {1, 1}},
    {.global = {64, 16}, .local = {16, 16}},     {.global = {80, 11}, .local = {20, 11}},
};

/* The last two run as one row. */
static const kiln_range warp_shapes[] = {
    {.global = {256, 2}, .local = {128, 1}},
    {.global = {64, 4}, .local = {32, 2}},
    {.global = {32, 8, 2}, .local = {16, 4, 2}},
    {.global = {74, 2}, .local = {37, 2}},
};

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 29;
}

/* Small numbers are common, so that comparisons go both ways, and so are runs of equal ones. */
static void fill(struct input *in) {
    uint64_t state = 1;
    for (int i = 0; i < INPUT_SIZE; i++) {
        uint64_t bits = next_random(&state),
                 number = i / 40 % 4 == 0 ? (uint64_t)i / 40 : bits >> (bits & 63);
#define FILL_INTEGER(type) in->as_##type[i] = (type)(bits & 64 && number > 255 ? -number : number);
#define FILL_FLOAT(type) in->as_##type[i] = (type)(int16_t)number / 7;
        INTEGERS(FILL_INTEGER)
        FLOATS(FILL_FLOAT)
        in->as_quad[i] = (quad){bits, bits >> 8, number, i};
    }
}

/* The sign and payload of a NaN depend on the order of an instruction's operands. */
static uint64_t checksum(struct output *out) {
#define UNIFY_NANS(type)                                                            \
    for (type *p = (type *)&out->as_##type; p < (type *)(&out->as_##type + 1); p++) \
        *p = *p == *p ? *p : NAN;
    FLOATS(UNIFY_NANS)
    uint64_t sum = 0;
    for (size_t i = 0; i < sizeof *out; i += sizeof sum) {
        uint64_t word;
        memcpy(&word, (char *)out + i, sizeof word);
        sum += (word ^ word >> 31) * (2 * i + 0x9e3779b97f4a7c15);
    }
    return sum;
}

static kiln_range range_for(const struct row *row, size_t launch) {
    if (!row->required[0] && row->has_warps)
        return warp_shapes[launch];
    if (!row->required[0] || (row->is_hint && launch == 0))
        return shapes[(row->seed + launch) % (sizeof shapes / sizeof *shapes)];
    return (kiln_range){
        .global = {row->required[0] * (1 + launch % 2), row->required[1] * 2, row->required[2]},
        .local = {row->required[0], row->required[1], row->required[2]}};
}

int main(void) {
    static struct input in;
    static struct output out;
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    struct input *device_in = kiln_alloc(device, sizeof in);
    struct output *device_out = kiln_alloc(device, sizeof out);
    fill(&in);
    kiln_copy(stream, device_in, &in, sizeof in);
    setvbuf(stdout, NULL, _IOLBF, 0);

    for (const struct row *row = rows; row->kernel; row++) {
        uint64_t state = row->seed;
        printf("seed %d:", row->seed);
        for (size_t launch = 0; launch < 4; launch++) {
            int a = (int)(next_random(&state) % 100), b = (int)(next_random(&state) % 256);
            memset(&out, 0, sizeof out);
            kiln_copy(stream, device_out, &out, sizeof out);
            kiln_launch(stream, range_for(row, launch), row->kernel, device_out, device_in, a, b);
            kiln_copy(stream, &out, device_out, sizeof out);
            if (kiln_stream_wait(stream) != KILN_OK)
                return fprintf(stderr, "%s\n", kiln_last_error()), 1;
            printf(" %016llx", (unsigned long long)checksum(&out));
        }
        printf("\n");
    }
    kiln_device_close(device);
    return 0;
}
