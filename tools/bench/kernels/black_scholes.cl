/* The prices of European call and put options: bound by exp, log and sqrt. */
/* The normal distribution function, by Abramowitz and Stegun's formula 26.2.17. */
static float normal_cdf(float d) {
    float t = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float series =
        t * (0.31938153f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
    float tail = 0.39894228f * exp(-0.5f * d * d) * series;
    return d > 0.0f ? 1.0f - tail : tail;
}

__kernel void black_scholes(__global float *restrict call, __global float *restrict put,
                            __global const float *restrict price, __global const float *restrict strike,
                            __global const float *restrict years, float rate, float volatility, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;

    float spread = volatility * sqrt(years[i]);
    float d1 = (log(price[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
    float n1 = normal_cdf(d1);
    float n2 = normal_cdf(d1 - spread);
    float discounted = strike[i] * exp(-rate * years[i]);
    call[i] = price[i] * n1 - discounted * n2;
    put[i] = discounted * (1.0f - n2) - price[i] * (1.0f - n1);
}
