/* Ten loops, each as an OpenMP loop and as the kernel that a user of Kiln would write. For gcc and clang the
 * loop is a plain `parallel for`. */
#include <math.h>
#include <stdint.h>

#define PRAGMA(text) _Pragma(#text)
#ifdef WITH_KILN
#include <kiln/kiln.h>
#define LOOP(...) PRAGMA(omp target teams distribute parallel for __VA_ARGS__)
#else
#define KILN_KERNEL __attribute__((unused)) static
#define kiln_global_id(dimension) 0
#define kiln_global_size(dimension) 1
#define kiln_local_id(dimension) 0
#define kiln_group_reduce_add(x) (x)
#define kiln_atomic_add(p, x) (*(p) += (x))
#define LOOP(...) PRAGMA(omp parallel for __VA_ARGS__)
#endif

/* Every loop takes the same arguments: its size, a second size, two inputs, a table of integers, and its output. */
#define ARGUMENTS int n, int m, const float *a, const float *b, const int *table, float *out
#define UNUSED (void)n, (void)m, (void)a, (void)b, (void)table

/* One iteration is one call of NAME_at. */
#define OVER_ITEMS(name)                                           \
    static void name##_loop(ARGUMENTS) {                           \
        LOOP()                                                     \
        for (int i = 0; i < n; i++)                                \
            name##_at(n, m, a, b, table, out, i);                  \
    }                                                              \
    KILN_KERNEL void name(ARGUMENTS) {                             \
        name##_at(n, m, a, b, table, out, (int)kiln_global_id(0)); \
    }
#define OVER_CELLS(name)                                                                   \
    static void name##_loop(ARGUMENTS) {                                                   \
        LOOP(collapse(2))                                                                  \
        for (int y = 0; y < n; y++)                                                        \
            for (int x = 0; x < m; x++)                                                    \
                name##_at(n, m, a, b, table, out, y, x);                                   \
    }                                                                                      \
    KILN_KERNEL void name(ARGUMENTS) {                                                     \
        name##_at(n, m, a, b, table, out, (int)kiln_global_id(1), (int)kiln_global_id(0)); \
    }

static inline void stream_at(ARGUMENTS, int i) {
    UNUSED;
    out[i] = a[i] + 3 * b[i];
}
OVER_ITEMS(stream)

/* The input has a border of one cell. */
static inline void stencil_at(ARGUMENTS, int y, int x) {
    UNUSED;
    const float *middle = a + (y + 1) * (m + 2) + x + 1;
    out[y * m + x] = 0.2f * (middle[0] + middle[-1] + middle[1] + middle[-(m + 2)] + middle[m + 2]);
}
OVER_CELLS(stencil)

/* The same, as it is written for a CPU: only the outer loop is parallel. */
static inline void rows_at(ARGUMENTS, int y) {
    for (int x = 0; x < m; x++)
        stencil_at(n, m, a, b, table, out, y, x);
}
OVER_ITEMS(rows)

static void dot_loop(ARGUMENTS) {
    UNUSED;
    double sum = 0;
    LOOP(reduction(+ : sum))
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    out[0] = (float)sum;
}

/* The output is a double here, which starts as 0. */
KILN_KERNEL void dot(ARGUMENTS) {
    UNUSED;
    double sum = 0;
    for (int i = (int)kiln_global_id(0); i < n; i += (int)kiln_global_size(0))
        sum += a[i] * b[i];
    sum = kiln_group_reduce_add(sum);
    if (kiln_local_id(0) == 0)
        kiln_atomic_add((double *)out, sum);
}

/* The table has the start of each row, and then the column of each entry. */
static inline void sparse_at(ARGUMENTS, int row) {
    UNUSED;
    float sum = 0;
    for (int k = table[row]; k < table[row + 1]; k++)
        sum += a[k] * b[table[n + 1 + k]];
    out[row] = sum;
}
OVER_ITEMS(sparse)

static inline void nbody_at(ARGUMENTS, int i) {
    UNUSED;
    float fx = 0, fy = 0, fz = 0;
    for (int j = 0; j < n; j++) {
        float dx = a[j] - a[i], dy = a[n + j] - a[n + i], dz = a[2 * n + j] - a[2 * n + i];
        float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f),
              pull = b[j] * inverse * inverse * inverse;
        fx += dx * pull, fy += dy * pull, fz += dz * pull;
    }
    out[i] = fx * fx + fy * fy + fz * fz;
}
OVER_ITEMS(nbody)

/* As in XSBench: a search of m sorted energies, then five interpolated values for each nuclide of a material. */
enum { NUCLIDES = 64, POINTS = 8192, CHANNELS = 6 };
static inline void lookup_at(ARGUMENTS, int i) {
    UNUSED;
    uint64_t seed = (uint64_t)i * 2806196910506780709u + 1;
    seed = (seed ^ seed >> 29) * 0xbf58476d1ce4e5b9u;
    float energy = (float)(seed >> 40) / (1 << 24), sums[CHANNELS - 1] = {0};
    int low = 0, high = m - 1, count = 4 + (int)(seed >> 8 & 15);
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (b[middle] > energy)
            high = middle;
        else
            low = middle;
    }
    for (int j = 0; j < count; j++) {
        int nuclide = (int)(seed >> 16 & 7) * 5 + j;
        const float *point = a + (nuclide * POINTS + table[low * NUCLIDES + nuclide]) * CHANNELS;
        float part = (point[CHANNELS] - energy) / (2 + point[CHANNELS] - point[0]);
        for (int k = 1; k < CHANNELS; k++)
            sums[k - 1] += point[CHANNELS + k] - part * (point[CHANNELS + k] - point[k]);
    }
    out[i] = sums[0] + sums[1] + sums[2] + sums[3] + sums[4];
}
OVER_ITEMS(lookup)

static inline void options_at(ARGUMENTS, int i) {
    UNUSED;
    float price = 5 + 25 * a[i], years = 0.25f + 4 * b[i], spread = 0.3f * sqrtf(years);
    float d = (logf(price / 20) + 0.065f * years) / spread;
    out[i] = 0.5f * (price * erfcf(-d * 0.70710678f) -
                     20 * expf(-0.02f * years) * erfcf((spread - d) * 0.70710678f));
}
OVER_ITEMS(options)

/* A smooth map, so that rounding cannot change a count by much. */
static inline void escape_at(ARGUMENTS, int y, int x) {
    UNUSED;
    float z = 0, c = 0.25f + 0.0002f + 0.02f * (float)(x * x + y * y) / (float)(m * m + n * n);
    int turns = 0;
    for (; turns < 256 && z < 2; turns++)
        z = z * z + c;
    out[y * m + x] = (float)turns + 10000;
}
OVER_CELLS(escape)

static inline void product_at(ARGUMENTS, int y, int x) {
    UNUSED;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * m + x];
    out[y * m + x] = sum;
}
OVER_CELLS(product)
