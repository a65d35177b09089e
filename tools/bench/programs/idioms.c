/* Everyday ways to write a kernel, in one source that both kilncc and nvcc compile. Only their machine code
 * is compared. */
#include <math.h>
#include <stdint.h>

#ifdef __CUDACC__
#define KILN_KERNEL extern "C" __global__
#define KILN_SHARED __shared__
#define HELPER static __device__
#define TABLE static __device__ const
#define restrict __restrict__
#define AXIS(vector, d) ((size_t)((d) == 0 ? vector.x : vector.y))
#define kiln_local_id(d) AXIS(threadIdx, d)
#define kiln_local_size(d) AXIS(blockDim, d)
#define kiln_group_id(d) AXIS(blockIdx, d)
#define kiln_global_id(d) (AXIS(blockIdx, d) * AXIS(blockDim, d) + AXIS(threadIdx, d))
#define kiln_global_size(d) (AXIS(gridDim, d) * AXIS(blockDim, d))
#define kiln_barrier __syncthreads
#else
#include <kiln/kernel.h>
#define HELPER static
#define TABLE static const
#endif

struct __attribute__((aligned(16))) quad {
    float x, y, z, w;
};

struct filter {
    int taps;
    float weights[255];
};

struct image {
    uint8_t *pixels;
    int width, height, pitch;
};

struct particle {
    double position[3], velocity[3];
};

KILN_KERNEL void strided_saxpy(float *restrict y, const float *restrict x, float a, size_t n) {
    for (size_t i = kiln_global_id(0); i < n; i += kiln_global_size(0))
        y[i] += a * x[i];
}

KILN_KERNEL void scale_quads(struct quad *restrict out, const struct quad *restrict in, float a, unsigned n) {
    unsigned i = kiln_global_id(0);
    if (i < n) {
        struct quad q = in[i];
        q.x *= a, q.y *= a, q.z *= a, q.w *= a;
        out[i] = q;
    }
}

KILN_KERNEL void gather_quads(struct quad *restrict out, const struct quad *restrict in,
                              const int *restrict from) {
    out[kiln_global_id(0)] = in[from[kiln_global_id(0)]];
}

KILN_KERNEL void convolve(float *restrict out, const float *restrict in, struct filter filter) {
    size_t i = kiln_global_id(0);
    float sum = 0;
    for (int k = 0; k < filter.taps; k++)
        sum += filter.weights[k] * in[i + k];
    out[i] = sum;
}

HELPER float weigh(const float *weights, const float *end, const float *in) {
    float sum = 0;
    while (weights != end)
        sum += *weights++ * *in++;
    return sum;
}

KILN_KERNEL void convolve_by_pointer(float *restrict out, const float *restrict in, struct filter filter) {
    out[kiln_global_id(0)] = weigh(filter.weights, filter.weights + filter.taps, in + kiln_global_id(0));
}

HELPER int clamped(int x, int limit) {
    return x < 0 ? 0 : x >= limit ? limit - 1 : x;
}

KILN_KERNEL void box_blur(struct image out, struct image in) {
    int x = kiln_global_id(0), y = kiln_global_id(1), sum = 0;
    if (x >= in.width || y >= in.height)
        return;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += in.pixels[clamped(y + dy, in.height) * in.pitch + clamped(x + dx, in.width)];
    out.pixels[y * out.pitch + x] = sum / 9;
}

KILN_KERNEL void add_row(float *restrict matrix, const float *restrict row, size_t columns, size_t count) {
    size_t i = kiln_global_id(0);
    if (i < count)
        matrix[i] += row[i % columns];
}

KILN_KERNEL void wide_transpose(float *restrict out, const float *restrict in, size_t width, size_t height) {
    KILN_SHARED float tile[32][33];
    size_t x = kiln_global_id(0), y = kiln_global_id(1), tx = kiln_local_id(0), ty = kiln_local_id(1);
    if (x < width && y < height)
        tile[ty][tx] = in[y * width + x];
    kiln_barrier();
    x = kiln_group_id(1) * 32 + tx, y = kiln_group_id(0) * 32 + ty;
    if (x < height && y < width)
        out[y * height + x] = tile[tx][ty];
}

KILN_KERNEL void any_size_sum(double *restrict sums, const double *restrict in) {
    KILN_SHARED double partial[1024];
    size_t t = kiln_local_id(0);
    partial[t] = in[kiln_global_id(0)];
    for (size_t stride = kiln_local_size(0) / 2; stride > 0; stride /= 2) {
        kiln_barrier();
        if (t < stride)
            partial[t] += partial[t + stride];
    }
    if (t == 0)
        sums[kiln_group_id(0)] = partial[0];
}

KILN_KERNEL void matrix_vector(float *restrict y, const float *restrict matrix, const float *restrict x,
                               int n) {
    int row = kiln_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += matrix[k * n + row] * x[k];
    y[row] = sum;
}

KILN_KERNEL void register_tile(float *restrict c, const float *restrict a, const float *restrict b, int n) {
    int row = kiln_global_id(1) * 8, column = kiln_global_id(0) * 8;
    float sums[8][8] = {{0}};
    for (int k = 0; k < n; k++)
        for (int i = 0; i < 8; i++)
            for (int j = 0; j < 8; j++)
                sums[i][j] += a[(row + i) * n + k] * b[k * n + column + j];
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++)
            c[(row + i) * n + column + j] = sums[i][j];
}

KILN_KERNEL void median_of_nine(float *restrict out, const float *restrict in) {
    float v[9];
    for (int i = 0; i < 9; i++)
        v[i] = in[kiln_global_id(0) + i];
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) {
            float low = fminf(v[i], v[j]);
            v[j] = fmaxf(v[i], v[j]);
            v[i] = low;
        }
    out[kiln_global_id(0)] = v[4];
}

KILN_KERNEL void move_particles(struct particle *particles, double dt) {
    struct particle p = particles[kiln_global_id(0)];
    for (int d = 0; d < 3; d++)
        p.position[d] += dt * p.velocity[d];
    particles[kiln_global_id(0)] = p;
}

TABLE uint32_t crc_nibbles[16] = {0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4,
                                  0x4db26158, 0x5005713c, 0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c,
                                  0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};

KILN_KERNEL void checksum(uint32_t *restrict out, const uint32_t *restrict in) {
    uint32_t crc = ~in[kiln_global_id(0)];
    for (int i = 0; i < 8; i++)
        crc = crc >> 4 ^ crc_nibbles[crc & 15];
    out[kiln_global_id(0)] = ~crc;
}

KILN_KERNEL void wave(float *restrict out, const float *restrict in) {
    float x = in[kiln_global_id(0)];
    out[kiln_global_id(0)] = sinf(x) * tanhf(x) + powf(x, 1.5f);
}

KILN_KERNEL void soft_plus(double *restrict out, const double *restrict in) {
    out[kiln_global_id(0)] = log(1 + exp(in[kiln_global_id(0)]));
}

struct record {
    double fields[12];
};

KILN_KERNEL void swap_records(struct record *restrict out, const struct record *restrict in) {
    out[kiln_global_id(0)] = in[kiln_global_id(0) ^ 1];
}

HELPER float weight_of(struct filter filter, int tap) {
    return filter.weights[tap];
}

KILN_KERNEL void pass_table_on(float *out, const int *taps, struct filter filter) {
    out[kiln_global_id(0)] = weight_of(filter, taps[kiln_global_id(0)]);
}

KILN_KERNEL void softmax_of_32(float *columns) {
    float *column = columns + kiln_global_id(0), powers[32], sum = 0;
    for (size_t i = 0; i < 32; i++) {
        powers[i] = expf(column[i * 4096]);
        sum += powers[i];
    }
    for (size_t i = 0; i < 32; i++)
        column[i * 4096] = powers[i] / sum;
}

KILN_KERNEL void determinant_of_6(float *out, const float *in) {
    float m[6][6], product = 1;
    for (int i = 0; i < 36; i++)
        m[i / 6][i % 6] = in[kiln_global_id(0) * 36 + i];
    for (int k = 0; k < 6; k++) {
        product *= m[k][k];
        for (int i = k + 1; i < 6; i++) {
            float factor = m[i][k] / m[k][k];
            for (int j = k; j < 6; j++)
                m[i][j] -= factor * m[k][j];
        }
    }
    out[kiln_global_id(0)] = product;
}
