/* American puts on binomial trees, with an option in each lane. A pass over the nodes takes several steps, and keeps
 * those between in registers. */
#include "../parts.isph"

struct Args {
    float *prices, *spots, *strikes, *years;
    float rate, volatility;
};

#define STEPS 128
#define FUSED 4
#define SPARE (3 * FUSED)

static inline float price(const uniform Args &a, float spot, float strike, float years) {
    float dt = years / STEPS;
    float move = a.volatility * sqrt(dt);
    float up = exp(move);
    float down = 1.0f / up, discount = exp(-a.rate * dt);
    float rise = (1.0f - discount * down) / (up - down);
    float fall = discount - rise;

    /* A pass starts and ends with nodes outside the tree, which feed none within it. */
    float payoffs[SPARE + 2 * STEPS + 1 + SPARE], values[SPARE + STEPS + 1 + SPARE];
    UNROLL_16(k, SPARE,
        payoffs[k] = payoffs[SPARE + 2 * STEPS + 1 + k] = values[SPARE + STEPS + 1 + k] = 0);
    for (uniform int level = 0; level <= 2 * STEPS; level++)
        payoffs[SPARE + level] = max(strike - spot * exp(move * (level - STEPS)), 0.0f);
    for (uniform int node = 0; node <= STEPS; node++)
        values[SPARE + node] = payoffs[SPARE + 2 * node];
    for (uniform int step = STEPS; step > 0; step -= FUSED) {
        float below[FUSED], above[FUSED + 1];
        UNROLL_4(k, FUSED,
            below[k] = above[k] = 0);
        const varying float *uniform payoff = &payoffs[SPARE + STEPS - step - 1];
        /* Each step is two nodes behind the last, so none in a turn waits for another. */
        for (uniform int node = 0; node < step + FUSED; node++, payoff += 2) {
            above[0] = values[SPARE + node];
            UNROLL_4(turn, FUSED, {
                uniform int k = FUSED - 1 - turn;
                above[k + 1] = max(fall * below[k] + rise * above[k], payoff[-3 * k]);
                below[k] = above[k];
            });
            values[SPARE + node - (2 * FUSED - 1)] = above[FUSED];
        }
    }
    return values[SPARE];
}

export void run_part(const uniform Args &arguments, const uniform Part &part) {
    const uniform Args a = arguments;
    uniform Span span = share(part, part.range[0] / STEPS, programCount);
    foreach (i = span.first ... span.end)
        a.prices[i] = price(a, a.spots[i], a.strikes[i], a.years[i]);
}
