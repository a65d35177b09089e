/* Each group prices an American put on a binomial tree, from the leaves back, with a work-item for each node. */
#include <kiln/kernel.h>
#include <math.h>

#define STEPS 128

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(STEPS, 1, 1) void binomial_tree(float *restrict prices,
                                                                      const float *restrict spots,
                                                                      const float *restrict strikes,
                                                                      const float *restrict years, float rate,
                                                                      float volatility) {
    KILN_SHARED float payoffs[2 * STEPS + 1];
    KILN_SHARED float values[2][STEPS + 1];
    int option = kiln_group_id(0), t = kiln_local_id(0);
    float dt = years[option] / STEPS, move = volatility * sqrtf(dt);
    float up = expf(move), down = 1.0f / up, discount = expf(-rate * dt);
    float rise = (1.0f - discount * down) / (up - down), fall = discount - rise;

    for (int level = t; level <= 2 * STEPS; level += STEPS) {
        payoffs[level] = fmaxf(strikes[option] - spots[option] * expf(move * (level - STEPS)), 0.0f);
        if (level % 2 == 0)
            values[STEPS % 2][level / 2] = payoffs[level];
    }
    kiln_barrier();
    for (int step = STEPS - 1; step >= 0; step--) {
        int now = step % 2;
        if (t <= step)
            values[now][t] = fmaxf(fall * values[1 - now][t] + rise * values[1 - now][t + 1],
                                   payoffs[STEPS - step + 2 * t]);
        kiln_barrier();
    }
    if (t == 0)
        prices[option] = values[0][0];
}
