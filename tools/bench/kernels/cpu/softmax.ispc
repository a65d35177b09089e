/* The softmax of each row. The weights wait in the first cache, and the results bypass the caches. */
#include "../parts.isph"

struct Args {
    float *out, *logits;
    int columns;
};

#define GROUP 128

static inline uniform float largest(const uniform float values[], uniform int count) {
    float most[CHAINS];
    UNROLL_4(c, CHAINS,
        most[c] = values[0]);
    uniform int next = 0;
    for (; next + CHAINS * programCount <= count; next += CHAINS * programCount)
        UNROLL_4(c, CHAINS,
            most[c] = max(most[c], values[next + c * programCount + programIndex]));
    float all = most[0];
    UNROLL_4(c, CHAINS,
        all = max(all, most[c]));
    foreach (k = next ... count)
        all = max(all, values[k]);
    return reduce_max(all);
}

export void run_part(const uniform Args &a, const uniform Part &part) {
    uniform int columns = a.columns;
    uniform float *uniform weights = uniform new uniform float[columns];
    uniform Span span = share(part, part.range[0] / GROUP, 1);
    for (uniform int row = span.first * columns; row < span.end * columns; row += columns) {
        const uniform float *uniform logits = a.logits + row;
        uniform float *uniform out = a.out + row;
        uniform float most = largest(logits, columns);
        float sum = 0;
        uniform int next = 0;
        for (; next + programCount <= columns; next += programCount) {
            prefetch_l1(logits + columns + next);
            float weight = exp(logits[next + programIndex] - most);
            weights[next + programIndex] = weight;
            sum += weight;
        }
        foreach (k = next ... columns) {
            weights[k] = exp(logits[k] - most);
            sum += weights[k];
        }
        uniform float inverse = 1.0f / reduce_add(sum);
        next = min(columns, -row & (programCount - 1));
        foreach (k = 0 ... next)
            out[k] = weights[k] * inverse;
        for (; next + programCount <= columns; next += programCount)
            streaming_store(out + next, weights[next + programIndex] * inverse);
        foreach (k = next ... columns)
            out[k] = weights[k] * inverse;
    }
    delete[] weights;
    memory_barrier();
}
