/* Attention with a running softmax. Each work-item has a query, and its group shares tiles of keys and values. */
#include <kiln/kernel.h>
#include <math.h>

#define DEPTH 32
#define TILE 16
#define GROUP 64

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(GROUP, 1, 1) void attention(float *restrict out,
                                                                  const float *restrict queries,
                                                                  const float *restrict keys,
                                                                  const float *restrict values, float scale,
                                                                  int tokens) {
    KILN_SHARED float key_tile[TILE * DEPTH];
    KILN_SHARED float value_tile[TILE * DEPTH];
    int head = kiln_group_id(1) * tokens * DEPTH;
    int own = head + kiln_global_id(0) * DEPTH;

    float query[DEPTH], sums[DEPTH], top = -INFINITY, total = 0.0f;
    for (int d = 0; d < DEPTH; d++) {
        query[d] = queries[own + d] * scale;
        sums[d] = 0.0f;
    }
    for (int first = 0; first < tokens; first += TILE) {
        for (int i = kiln_local_id(0); i < TILE * DEPTH; i += GROUP) {
            key_tile[i] = keys[head + first * DEPTH + i];
            value_tile[i] = values[head + first * DEPTH + i];
        }
        kiln_barrier();
        float scores[TILE], old_top = top;
        for (int j = 0; j < TILE; j++) {
            float score = 0.0f;
            for (int d = 0; d < DEPTH; d++)
                score += query[d] * key_tile[j * DEPTH + d];
            scores[j] = score;
            top = fmaxf(top, score);
        }
        float fade = expf(old_top - top);
        total *= fade;
        for (int d = 0; d < DEPTH; d++)
            sums[d] *= fade;
        for (int j = 0; j < TILE; j++) {
            float weight = expf(scores[j] - top);
            total += weight;
            for (int d = 0; d < DEPTH; d++)
                sums[d] += weight * value_tile[j * DEPTH + d];
        }
        kiln_barrier();
    }
    for (int d = 0; d < DEPTH; d++)
        out[own + d] = sums[d] / total;
}
