/* The tensor benchmark's cases as an expert would write them for gcc -O3 -march=native -fopenmp: every inner
 * loop is vectorised, the transposition is blocked, and exp is glibc's vector one, called once an element. */
#pragma omp declare simd notinbranch
float expf(float x) __attribute__((const));

enum { A, B, C, D, MEAN, DEVIATION, WEIGHTS };

void chain_loop(float *restrict out, float *const *in, long n) {
    const float *a = in[A], *b = in[B], *c = in[C], *d = in[D];
#pragma omp parallel for simd
    for (long i = 0; i < n * n; i++)
        out[i] = (a[i] + b[i]) * c[i] - 2.5f * d[i];
}

void normalise_loop(float *restrict out, float *const *in, long n) {
    const float *a = in[A], *mean = in[MEAN], *deviation = in[DEVIATION];
#pragma omp parallel for
    for (long y = 0; y < n; y++) {
#pragma omp simd
        for (long x = 0; x < n; x++)
            out[y * n + x] = (a[y * n + x] - mean[x]) / deviation[x];
    }
}

void transposed_loop(float *restrict out, float *const *in, long n) {
    enum { BLOCK = 64 };
    const float *a = in[A], *b = in[B];
#pragma omp parallel for collapse(2)
    for (long top = 0; top < n; top += BLOCK) {
        for (long left = 0; left < n; left += BLOCK) {
            long bottom = top + BLOCK < n ? top + BLOCK : n, right = left + BLOCK < n ? left + BLOCK : n;
            for (long y = top; y < bottom; y++) {
#pragma omp simd
                for (long x = left; x < right; x++)
                    out[y * n + x] = a[y * n + x] + b[x * n + y];
            }
        }
    }
}

static inline float convolve_at(const float *a, const float *weights, long n, long y, long x, int at_border) {
    float sum = 0;
#pragma GCC unroll 3
    for (int i = -1; i <= 1; i++)
#pragma GCC unroll 3
        for (int j = -1; j <= 1; j++)
            if (!at_border || (y + i >= 0 && y + i < n && x + j >= 0 && x + j < n))
                sum += a[(y + i) * n + x + j] * weights[3 * i + j + 4];
    return sum > 0 ? sum : 0;
}

void convolution_loop(float *restrict out, float *const *in, long n) {
    const float *a = in[A], *weights = in[WEIGHTS];
#pragma omp parallel for
    for (long y = 0; y < n; y++) {
        int is_edge_row = y == 0 || y == n - 1;
        for (long x = 0; x < n; x += is_edge_row ? 1 : n - 1)
            out[y * n + x] = convolve_at(a, weights, n, y, x, 1);
        if (is_edge_row)
            continue;
#pragma omp simd
        for (long x = 1; x < n - 1; x++)
            out[y * n + x] = convolve_at(a, weights, n, y, x, 0);
    }
}

void softmax_loop(float *restrict out, float *const *in, long n) {
#pragma omp parallel for
    for (long y = 0; y < n; y++) {
        const float *row = in[A] + y * n;
        float *result = out + y * n, greatest = row[0], sum = 0;
#pragma omp simd reduction(max : greatest)
        for (long x = 0; x < n; x++)
            greatest = row[x] > greatest ? row[x] : greatest;
#pragma omp simd reduction(+ : sum)
        for (long x = 0; x < n; x++)
            sum += result[x] = expf(row[x] - greatest);
#pragma omp simd
        for (long x = 0; x < n; x++)
            result[x] /= sum;
    }
}

void squares_loop(float *restrict out, float *const *in, long n) {
    const float *a = in[A];
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (long y = 0; y < n; y++) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (long x = 0; x < n; x++)
            sum += a[y * n + x] * a[y * n + x];
        total += sum;
    }
    *out = (float)total;
}
