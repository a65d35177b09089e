#include "../../case_helpers.h"

enum { FFT_POINTS = 256, FFT_GROUP = FFT_POINTS / 2 };

static double fft_angle(int step) {
    return -2 * acos(-1) * step / FFT_POINTS;
}

static void prepare_fft(struct bench_problem *p, double scale) {
    size_t transforms = scaled(10000, scale, 1);
    add_arg(p, BENCH_OUTPUT, transforms * FFT_POINTS * sizeof(float[2]));
    add_floats(p, transforms * FFT_POINTS * 2, -1, 1);
    float(*twiddles)[2] = add_arg(p, BENCH_INPUT, FFT_GROUP * sizeof *twiddles);
    for (int k = 0; k < FFT_GROUP; k++) {
        twiddles[k][0] = (float)cos(fft_angle(k));
        twiddles[k][1] = (float)sin(fft_angle(k));
    }
    set_range(p, transforms * FFT_GROUP, 1, FFT_GROUP, 1);
    p->work = transforms;
}

/* By the sum that defines the transform. */
static bool check_fft(const struct bench_problem *p) {
    const float(*out)[2] = p->args[0].data, (*in)[2] = p->args[1].data;
    double cosines[FFT_POINTS], sines[FFT_POINTS];
    for (int k = 0; k < FFT_POINTS; k++) {
        cosines[k] = cos(fft_angle(k));
        sines[k] = sin(fft_angle(k));
    }
    size_t count = p->global[0] * 2;
    for (size_t i = 0; i < count; i += sample_step(count, 40000)) {
        const float(*signal)[2] = in + i - i % FFT_POINTS;
        double re = 0, im = 0;
        for (size_t j = 0; j < FFT_POINTS; j++) {
            size_t k = i * j % FFT_POINTS;
            re += signal[j][0] * cosines[k] - signal[j][1] * sines[k];
            im += signal[j][0] * sines[k] + signal[j][1] * cosines[k];
        }
        if (!near(2 * i, out[i][0], re, 5e-5) || !near(2 * i + 1, out[i][1], im, 5e-5))
            return false;
    }
    return true;
}
