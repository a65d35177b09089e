/* The median of 3 x 3 pixels. Each column is sorted once, and its neighbours get it by shuffles. The width is a
 * multiple of 16. */
#include "../parts.isph"

struct Args {
    float *out, *pixels;
    int width, height;
};

struct Column {
    float low, mid, high;
};

static inline float middle(float a, float b, float c) {
    return max(min(a, b), min(max(a, b), c));
}

static inline Column sort(float a, float b, float c) {
    Column column = {min(min(a, b), c), middle(a, b, c), max(max(a, b), c)};
    return column;
}

#define LEFT(rank) shuffle(last.rank, own.rank, programIndex + programCount - 1)
#define RIGHT(rank) shuffle(own.rank, next.rank, programIndex + 1)

static inline float median(const Column &last, const Column &own, const Column &next) {
    return middle(max(max(LEFT(low), own.low), RIGHT(low)), middle(LEFT(mid), own.mid, RIGHT(mid)),
                  min(min(LEFT(high), own.high), RIGHT(high)));
}

export void run_part(const uniform Args &arguments, const uniform Part &part) {
    const uniform Args a = arguments;
    uniform Span span = share(part, a.height, 1);
    for (uniform int y = span.first; y < span.end; y++) {
        const uniform float *uniform row = a.pixels + y * a.width;
        const uniform float *uniform above = a.pixels + max(y - 1, 0) * a.width;
        const uniform float *uniform below = a.pixels + min(y + 1, a.height - 1) * a.width;
        uniform float *uniform out = a.out + y * a.width;
        Column last = sort(above[0], row[0], below[0]);
        Column own = sort(above[programIndex], row[programIndex], below[programIndex]);
        for (uniform int x = programCount; x < a.width; x += programCount) {
            prefetch_l1(below + x + 512);
            Column next = sort(above[x + programIndex], row[x + programIndex], below[x + programIndex]);
            streaming_store(out + x - programCount, median(last, own, next));
            last = own;
            own = next;
        }
        Column edge = sort(above[a.width - 1], row[a.width - 1], below[a.width - 1]);
        streaming_store(out + a.width - programCount, median(last, own, edge));
    }
    memory_barrier();
}
