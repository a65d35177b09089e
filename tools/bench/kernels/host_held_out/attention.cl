/* Attention with a running softmax. Each work-item has a query, and its group shares tiles of keys and values. */
#define DEPTH 32
#define TILE 16
#define GROUP 64

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
attention(__global float *restrict out, __global const float *restrict queries,
          __global const float *restrict keys, __global const float *restrict values, float scale,
          int tokens) {
    __local float key_tile[TILE * DEPTH];
    __local float value_tile[TILE * DEPTH];
    int head = get_group_id(1) * tokens * DEPTH;
    int own = head + get_global_id(0) * DEPTH;

    float query[DEPTH], sums[DEPTH], top = -INFINITY, total = 0.0f;
    for (int d = 0; d < DEPTH; d++) {
        query[d] = queries[own + d] * scale;
        sums[d] = 0.0f;
    }
    for (int first = 0; first < tokens; first += TILE) {
        for (int i = get_local_id(0); i < TILE * DEPTH; i += GROUP) {
            key_tile[i] = keys[head + first * DEPTH + i];
            value_tile[i] = values[head + first * DEPTH + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        float scores[TILE], old_top = top;
        for (int j = 0; j < TILE; j++) {
            float score = 0.0f;
            for (int d = 0; d < DEPTH; d++)
                score += query[d] * key_tile[j * DEPTH + d];
            scores[j] = score;
            top = fmax(top, score);
        }
        float fade = exp(old_top - top);
        total *= fade;
        for (int d = 0; d < DEPTH; d++)
            sums[d] *= fade;
        for (int j = 0; j < TILE; j++) {
            float weight = exp(scores[j] - top);
            total += weight;
            for (int d = 0; d < DEPTH; d++)
                sums[d] += weight * value_tile[j * DEPTH + d];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int d = 0; d < DEPTH; d++)
        out[own + d] = sums[d] / total;
}
