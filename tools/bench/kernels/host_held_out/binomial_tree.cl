/* Each group prices an American put on a binomial tree, from the leaves back, with a work-item for each node. */
#define STEPS 128

__kernel __attribute__((reqd_work_group_size(STEPS, 1, 1))) void
binomial_tree(__global float *restrict prices, __global const float *restrict spots,
              __global const float *restrict strikes, __global const float *restrict years, float rate,
              float volatility) {
    __local float payoffs[2 * STEPS + 1];
    __local float values[2][STEPS + 1];
    int option = get_group_id(0), t = get_local_id(0);
    float dt = years[option] / STEPS, move = volatility * sqrt(dt);
    float up = exp(move), down = 1.0f / up, discount = exp(-rate * dt);
    float rise = (1.0f - discount * down) / (up - down), fall = discount - rise;

    for (int level = t; level <= 2 * STEPS; level += STEPS) {
        payoffs[level] = fmax(strikes[option] - spots[option] * exp(move * (level - STEPS)), 0.0f);
        if (level % 2 == 0)
            values[STEPS % 2][level / 2] = payoffs[level];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = STEPS - 1; step >= 0; step--) {
        int now = step % 2;
        if (t <= step)
            values[now][t] = fmax(fall * values[1 - now][t] + rise * values[1 - now][t + 1],
                                  payoffs[STEPS - step + 2 * t]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0)
        prices[option] = values[0][0];
}
