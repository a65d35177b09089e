#version 460
/* The prices of European call and put options: bound by exp, log and sqrt. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

layout(local_size_x = 256) in;
layout(push_constant) uniform Arguments {
    Floats call, put;
    FloatsIn price, strike, years;
    float rate, volatility;
    int n;
};

/* The normal distribution function, by Abramowitz and Stegun's formula 26.2.17. */
float normal_cdf(float d) {
    float t = 1.0 / (1.0 + 0.2316419 * abs(d));
    float series =
        t * (0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
    float tail = 0.39894228 * exp(-0.5 * d * d) * series;
    return d > 0.0 ? 1.0 - tail : tail;
}

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= n)
        return;

    float spread = volatility * sqrt(years.at[i]);
    float d1 =
        (log(price.at[i] / strike.at[i]) + (rate + 0.5 * volatility * volatility) * years.at[i]) / spread;
    float n1 = normal_cdf(d1);
    float n2 = normal_cdf(d1 - spread);
    float discounted = strike.at[i] * exp(-rate * years.at[i]);
    call.at[i] = price.at[i] * n1 - discounted * n2;
    put.at[i] = discounted * (1.0 - n2) - price.at[i] * (1.0 - n1);
}
