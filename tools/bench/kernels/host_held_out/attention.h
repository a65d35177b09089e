#include "../../case_helpers.h"

enum { ATTENTION_DEPTH = 32, ATTENTION_TOKENS = 192 };

static void prepare_attention(struct bench_problem *p, double scale) {
    size_t heads = scaled(48, scale, 1), count = heads * ATTENTION_TOKENS * ATTENTION_DEPTH;
    add_arg(p, BENCH_OUTPUT, count * sizeof(float));
    add_floats(p, count, -2, 2);
    add_floats(p, count, -2, 2);
    add_floats(p, count, -1, 1);
    ADD_VALUE(p, float, 1 / sqrtf(ATTENTION_DEPTH));
    ADD_VALUE(p, int, ATTENTION_TOKENS);
    set_range(p, ATTENTION_TOKENS, heads, 64, 1);
    p->work = heads;
}

static bool check_attention(const struct bench_problem *p) {
    typedef const float token[ATTENTION_DEPTH];
    token *out = p->args[0].data, *queries = p->args[1].data, *keys = p->args[2].data,
          *values = p->args[3].data;
    size_t count = p->global[1] * ATTENTION_TOKENS;
    for (size_t i = 0; i < count; i += sample_step(count, 1500)) {
        size_t first = i - i % ATTENTION_TOKENS;
        double sums[ATTENTION_DEPTH] = {0}, total = 0;
        for (size_t j = first; j < first + ATTENTION_TOKENS; j++) {
            double score = 0;
            for (int d = 0; d < ATTENTION_DEPTH; d++)
                score += (double)queries[i][d] * keys[j][d];
            double weight = exp(score * VALUE(p, 4, float));
            total += weight;
            for (int d = 0; d < ATTENTION_DEPTH; d++)
                sums[d] += weight * values[j][d];
        }
        for (int d = 0; d < ATTENTION_DEPTH; d++)
            if (!near(i * ATTENTION_DEPTH + d, out[i][d], sums[d] / total, 1e-5))
                return false;
    }
    return true;
}
