/* Thomas's algorithm, on a strip of systems at a time, so that each row is a long run in memory. The count is a
 * multiple of 16. */
#define PARTS_PER_THREAD 4
#include "../parts.isph"

struct Args {
    float *solutions, *lower, *diagonal, *upper, *right;
    int count;
};

#define ORDER 64
#define VECTORS (1024 / programCount)

export void run_part(const uniform Args &arguments, const uniform Part &part) {
    const uniform Args a = arguments;
    float ratios[ORDER][VECTORS], rests[ORDER][VECTORS], x[VECTORS];
    uniform Span span = share(part, a.count, 16);
    for (uniform int first = span.first; first < span.end; first += VECTORS * programCount) {
        uniform int vectors = min(VECTORS, (span.end - first) / programCount);
        for (uniform int v = 0; v < vectors; v++) {
            int at = first + v * programCount + programIndex;
            ratios[0][v] = a.upper[at] / a.diagonal[at];
            rests[0][v] = a.right[at] / a.diagonal[at];
            x[v] = 0;
        }
        for (uniform int row = 1; row < ORDER; row++)
            for (uniform int v = 0; v < vectors; v++) {
                int at = row * a.count + first + v * programCount + programIndex;
                float lower = a.lower[at];
                float inverse = 1.0f / (a.diagonal[at] - lower * ratios[row - 1][v]);
                ratios[row][v] = a.upper[at] * inverse;
                rests[row][v] = (a.right[at] - lower * rests[row - 1][v]) * inverse;
            }
        for (uniform int row = ORDER - 1; row >= 0; row--)
            for (uniform int v = 0; v < vectors; v++) {
                x[v] = rests[row][v] - ratios[row][v] * x[v];
                streaming_store(a.solutions + row * a.count + first + v * programCount, x[v]);
            }
    }
    memory_barrier();
}
