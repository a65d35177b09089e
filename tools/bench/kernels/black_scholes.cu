/* The prices of European call and put options: bound by exp, log and sqrt. */
/* The normal distribution function, by Abramowitz and Stegun's formula 26.2.17. */
static __device__ float normal_cdf(float d) {
    float t = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float series =
        t * (0.31938153f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
    float tail = 0.39894228f * expf(-0.5f * d * d) * series;
    return d > 0.0f ? 1.0f - tail : tail;
}

extern "C" __global__ void black_scholes(float *__restrict__ call, float *__restrict__ put,
                                         const float *__restrict__ price, const float *__restrict__ strike,
                                         const float *__restrict__ years, float rate, float volatility,
                                         int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    float spread = volatility * sqrtf(years[i]);
    float d1 = (logf(price[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
    float n1 = normal_cdf(d1);
    float n2 = normal_cdf(d1 - spread);
    float discounted = strike[i] * expf(-rate * years[i]);
    call[i] = price[i] * n1 - discounted * n2;
    put[i] = discounted * (1.0f - n2) - price[i] * (1.0f - n1);
}
