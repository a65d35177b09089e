/* A search for the motion of several blocks side by side, in lanes of a byte. The differences are added up as pairs
 * of bytes, which spares widening them. The width is a multiple of 64. */
#include "../parts.isph"

struct Args {
    int *matches;
    uint8 *frame, *earlier;
    int width;
};

#define BLOCK 16
#define SHIFTS 16

/* The length of a short vector must be a plain number. */
#if TARGET_WIDTH == 64
#define PAIRS 32
#elif TARGET_WIDTH == 32
#define PAIRS 16
#else
#define PAIRS 8
#endif
#define BYTES (2 * PAIRS)
#define VECTORS (BYTES / programCount)
#define BLOCKS (BYTES / BLOCK)

typedef uniform uint16<PAIRS> Pairs;

static inline Pairs differences(const uint8 a[], const uint8 b[]) {
    Pairs pairs;
    varying uint8 *uniform apart = (varying uint8 *uniform)&pairs;
    UNROLL_4(v, VECTORS,
        apart[v] = max(a[v], b[v]) - min(a[v], b[v]));
    return pairs;
}

static inline void copy_row(uint8 row[], const uniform uint8 pixels[]) {
    UNROLL_4(v, VECTORS,
        row[v] = (pixels + v * programCount)[programIndex]);
}

export void run_part(const uniform Args &a, const uniform Part &part) {
    const uniform uint16 byte_bits = 8;
    uniform int across = a.width / BYTES, pitch = a.width + SHIFTS;
    uniform Span span = share(part, across * (part.range[1] / BLOCK), 1);
    for (uniform int i = span.first; i < span.end; i++) {
        uniform int left = i % across * BYTES, top = i / across * BLOCK;
        uint8 block[BLOCK][VECTORS], window[BLOCK + SHIFTS][VECTORS];
        UNROLL_16(y, BLOCK,
            copy_row(block[y], a.frame + (top + y) * a.width + left));
        /* A lane for each block and each shift downwards. */
        int best[VECTORS];
        UNROLL_4(v, VECTORS,
            best[v] = 0x7fffffff);
        for (uniform int dx = 0; dx < SHIFTS; dx++) {
            /* The copy is aligned, and each of its rows is read many times. */
            UNROLL_32(y, BLOCK + SHIFTS - 1,
                copy_row(window[y], a.earlier + (top + y) * pitch + left + dx));
            Pairs sums[SHIFTS];
            for (uniform int dy = 0; dy < SHIFTS; dy++) {
                Pairs whole = 0, odd = 0;
                UNROLL_16(y, BLOCK, {
                    Pairs apart = differences(block[y], window[dy + y]);
                    whole = whole + apart;
                    odd = odd + (apart >> byte_bits);
                });
                /* Without the odd bytes, the sum of whole pairs is that of the even ones. */
                sums[dy] = whole - (odd << byte_bits) + odd;
            }
            UNROLL_4(v, VECTORS, {
                int words[4];
                aos_to_soa4((uniform int *uniform)&sums[0] + 4 * v * programCount, &words[0], &words[1], &words[2],
                            &words[3]);
                int halves = words[0] + words[1] + words[2] + words[3];
                int dy = (v * programCount + programIndex) >> log2_of(BLOCKS);
                best[v] = min(best[v], ((halves & 0xffff) + (halves >> 16)) << 8 | (dy * SHIFTS + dx));
            });
        }
        const uniform int *uniform found = (uniform int *uniform)&best[0];
        for (uniform int b = 0; b < BLOCKS; b++) {
            uniform int least = found[b];
            UNROLL_16(dy, SHIFTS,
                least = min(least, found[dy * BLOCKS + b]));
            a.matches[i * BLOCKS + b] = least;
        }
    }
}
