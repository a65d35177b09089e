/* Fourier transforms of 256 points, with the butterflies of radix 2. A transform is a square of 16 by 16: four passes
 * go down its columns in registers, and after a transpose the other four do. The results bypass the caches. */
#include "../parts.isph"

struct Args {
    float *out, *source, *twiddles;
};

#define POINTS 256
#define GROUP (POINTS / 2)
#define SIDE 16
#define STRIPS (SIDE / programCount)

static inline uniform int reversed(uniform int row) {
    return (row & 1) << 3 | (row & 2) << 1 | (row & 4) >> 1 | (row & 8) >> 3;
}

/* Where the twiddle of a pair of rows is, in a table that has those of each pass in turn. */
static inline uniform int twiddle_of(uniform int pass, uniform int pair) {
    return (1 << pass) - 1 + (pair & ((1 << pass) - 1));
}

static inline void butterfly(float re[], float im[], uniform int pass, uniform int pair, float w_re, float w_im) {
    uniform int low = 2 * pair - (pair & ((1 << pass) - 1));
    uniform int high = low + (1 << pass);
    float turned_re = re[high] * w_re - im[high] * w_im, turned_im = re[high] * w_im + im[high] * w_re;
    re[high] = re[low] - turned_re;
    im[high] = im[low] - turned_im;
    re[low] += turned_re;
    im[low] += turned_im;
}

static inline void transpose(float to[], const float from[]) {
    int rows[programCount];
    UNROLL_16(row, programCount,
        rows[row] = intbits(from[row]));
    interleave(rows, programCount);
    UNROLL_16(row, programCount,
        to[row] = floatbits(rows[row]));
}

export void run_part(const uniform Args &a, const uniform Part &part) {
    uniform float early[SIDE - 1][2];
    float late[STRIPS][SIDE - 1][2];
    for (uniform int pass = 0; pass < 4; pass++)
        for (uniform int k = 0; k < 1 << pass; k++)
            for (uniform int side = 0; side < 2; side++) {
                early[twiddle_of(pass, k)][side] = a.twiddles[2 * k * (GROUP >> pass) + side];
                for (uniform int strip = 0; strip < STRIPS; strip++) {
                    int point = k * SIDE + strip * programCount + programIndex;
                    late[strip][twiddle_of(pass, k)][side] = a.twiddles[2 * point * (GROUP / SIDE >> pass) + side];
                }
            }

    const int zip = (programIndex >> 1) + (programIndex & 1) * programCount;
    uniform Span span = share(part, part.range[0] / GROUP, 1);
    for (uniform int transform = span.first; transform < span.end; transform++) {
        const uniform float *uniform source = a.source + 2 * POINTS * transform;
        uniform float *uniform out = a.out + 2 * POINTS * transform;
        float re[SIDE], im[SIDE], middle_re[STRIPS][SIDE], middle_im[STRIPS][SIDE];
        for (uniform int strip = 0; strip < STRIPS; strip++) {
            UNROLL_16(row, SIDE, {
                const uniform float *uniform at = source + 2 * (reversed(row) * SIDE + strip * programCount);
                float low = at[programIndex], high = at[programCount + programIndex];
                re[row] = shuffle(low, high, 2 * programIndex);
                im[row] = shuffle(low, high, 2 * programIndex + 1);
            });
            UNROLL_4(pass, 4,
                UNROLL_8(pair, SIDE / 2, {
                    uniform int k = twiddle_of(pass, pair);
                    if (k == twiddle_of(pass, 0))
                        butterfly(re, im, pass, pair, 1.0f, 0.0f);
                    else
                        butterfly(re, im, pass, pair, early[k][0], early[k][1]);
                }));
            UNROLL_4(block, STRIPS, {
                transpose(&middle_re[block % STRIPS][strip * programCount], &re[block * programCount % SIDE]);
                transpose(&middle_im[block % STRIPS][strip * programCount], &im[block * programCount % SIDE]);
            });
        }
        for (uniform int strip = 0; strip < STRIPS; strip++) {
            UNROLL_16(row, SIDE, {
                re[row] = middle_re[strip][reversed(row)];
                im[row] = middle_im[strip][reversed(row)];
            });
            UNROLL_4(pass, 4,
                UNROLL_8(pair, SIDE / 2, {
                    uniform int k = twiddle_of(pass, pair);
                    butterfly(re, im, pass, pair, late[strip][k][0], late[strip][k][1]);
                }));
            UNROLL_16(row, SIDE, {
                uniform float *uniform at = out + 2 * (row * SIDE + strip * programCount);
                streaming_store(at, shuffle(re[row], im[row], zip));
                streaming_store(at + programCount, shuffle(re[row], im[row], zip + programCount / 2));
            });
        }
    }
    memory_barrier();
}
