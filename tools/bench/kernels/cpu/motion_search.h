#include "../../case_helpers.h"

enum { MOTION_BLOCK = 16, MOTION_SHIFTS = 16 };

/* Each block is a noisy copy of some place within its reach. Rows of the frame are whole cache lines. */
static void prepare_motion_search(struct bench_problem *p, double scale) {
    size_t width = round_up(scaled(1024, scale, 2), 64),
           height = round_up(scaled(576, scale, 2), MOTION_BLOCK);
    size_t across = width / MOTION_BLOCK, pitch = width + MOTION_SHIFTS;
    add_arg(p, BENCH_OUTPUT, across * (height / MOTION_BLOCK) * sizeof(int));
    unsigned char *frame = add_arg(p, BENCH_INPUT, width * height);
    unsigned char *earlier = add_arg(p, BENCH_INPUT, pitch * (height + MOTION_SHIFTS));
    for (size_t i = 0; i < pitch * (height + MOTION_SHIFTS); i++)
        earlier[i] = random_bits(2, i);
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            uint32_t shift = random_bits(3, y / MOTION_BLOCK * across + x / MOTION_BLOCK);
            size_t from = (y + shift / MOTION_SHIFTS % MOTION_SHIFTS) * pitch + x + shift % MOTION_SHIFTS;
            frame[y * width + x] = earlier[from] + random_bits(1, y * width + x) % 17 - 8;
        }
    ADD_VALUE(p, int, width);
    set_range(p, width, height, MOTION_SHIFTS, MOTION_SHIFTS);
    p->work = (double)width * height;
}

static bool check_motion_search(const struct bench_problem *p) {
    const int *matches = p->args[0].data;
    const unsigned char *frame = p->args[1].data, *earlier = p->args[2].data;
    size_t width = VALUE(p, 3, int), across = width / MOTION_BLOCK, count = p->args[0].size / sizeof *matches;
    for (size_t i = 0; i < count; i += sample_step(count, 700)) {
        size_t left = i % across * MOTION_BLOCK, top = i / across * MOTION_BLOCK;
        int least = INT32_MAX, found = 0;
        for (int shift = 0; shift < MOTION_SHIFTS * MOTION_SHIFTS; shift++) {
            const unsigned char *moved =
                earlier + shift / MOTION_SHIFTS * (width + MOTION_SHIFTS) + shift % MOTION_SHIFTS;
            int sum = 0;
            for (size_t y = top; y < top + MOTION_BLOCK; y++)
                for (size_t x = left; x < left + MOTION_BLOCK; x++)
                    sum += abs(frame[y * width + x] - moved[y * (width + MOTION_SHIFTS) + x]);
            if (sum < least) {
                least = sum;
                found = shift;
            }
        }
        if (!near(i, matches[i], least * 256 + found, 0))
            return false;
    }
    return true;
}
