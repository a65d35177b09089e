/* Attention with a running softmax, and a query in each lane. Both products are done in blocks of registers. The
 * number of tokens is a multiple of 64. */
#include "../parts.isph"

struct Args {
    float *out, *queries, *keys, *values;
    float scale;
    int tokens;
};

#define DEPTH 32
#define TILE 64
#define VECTORS (CHAINS / 2)
#ifdef ISPC_TARGET_AVX2
#define BLOCK 4
#else
#define BLOCK 8
#endif
#define EACH(...) UNROLL_8(b, BLOCK, UNROLL_4(v, VECTORS, __VA_ARGS__))

static inline void attend(const uniform Args &a, uniform int first_query) {
    float query[DEPTH][VECTORS], sums[DEPTH][VECTORS], top[VECTORS], total[VECTORS];
    for (uniform int v = 0; v < VECTORS; v++) {
        top[v] = -1e30f;
        total[v] = 0;
        for (uniform int d = 0; d < DEPTH; d += programCount) {
            const uniform float *uniform from = a.queries + (first_query + v * programCount) * DEPTH + d;
            int square[programCount];
            UNROLL_16(k, programCount,
                square[k] = intbits((from + k * DEPTH)[programIndex] * a.scale));
            interleave(square, programCount);
            UNROLL_16(k, programCount, {
                query[d + k][v] = floatbits(square[k]);
                sums[d + k][v] = 0;
            });
        }
    }
    uniform int head = first_query - first_query % a.tokens;
    for (uniform int first = head; first < head + a.tokens; first += TILE) {
        float scores[TILE][VECTORS], fade[VECTORS], block[BLOCK][VECTORS];
        UNROLL_4(v, VECTORS,
            fade[v] = top[v]);
        for (uniform int j = 0; j < TILE; j += BLOCK) {
            const uniform float *uniform key = a.keys + (first + j) * DEPTH;
            EACH(block[b][v] = 0);
            for (uniform int d = 0; d < DEPTH; d++, key++)
                EACH(block[b][v] += query[d][v] * key[b * DEPTH]);
            EACH(scores[j + b][v] = block[b][v]; top[v] = max(top[v], block[b][v]));
        }
        UNROLL_4(v, VECTORS, {
            fade[v] = exp(fade[v] - top[v]);
            total[v] *= fade[v];
        });
        for (uniform int j = 0; j < TILE; j++)
            UNROLL_4(v, VECTORS, {
                scores[j][v] = exp(scores[j][v] - top[v]);
                total[v] += scores[j][v];
            });
        for (uniform int d = 0; d < DEPTH; d += BLOCK) {
            const uniform float *uniform value = a.values + first * DEPTH + d;
            EACH(block[b][v] = sums[d + b][v] * fade[v]);
            for (uniform int j = 0; j < TILE; j++, value += DEPTH)
                EACH(block[b][v] += scores[j][v] * value[b]);
            EACH(sums[d + b][v] = block[b][v]);
        }
    }
    for (uniform int v = 0; v < VECTORS; v++)
        for (uniform int d = 0; d < DEPTH; d += programCount) {
            uniform float *uniform to = a.out + (first_query + v * programCount) * DEPTH + d;
            int square[programCount];
            UNROLL_16(k, programCount,
                square[k] = intbits(sums[d + k][v] / total[v]));
            interleave(square, programCount);
            UNROLL_16(k, programCount,
                (to + k * DEPTH)[programIndex] = floatbits(square[k]));
        }
}

export void run_part(const uniform Args &arguments, const uniform Part &part) {
    const uniform Args a = arguments;
    uniform Span span = share(part, part.range[1] * a.tokens, VECTORS * programCount);
    for (uniform int i = span.first; i < span.end; i += VECTORS * programCount)
        attend(a, i);
}
