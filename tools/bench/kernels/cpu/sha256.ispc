/* SHA-256, with a message in each lane. Messages and digests are transposed in registers, and the schedule of the
 * padding is worked out once. */
#include "../parts.isph"

struct Args {
    int *digests, *messages;
    int n;
};

static const uniform uint32 start[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};
static const uniform uint32 constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

/* Two vectors of messages at once hide the latency of a round. */
#define WAYS 2
#define BATCH (WAYS * programCount)
#define EACH_WAY(...) { TURN(0, way, WAYS, __VA_ARGS__) TURN(1, way, WAYS, __VA_ARGS__) }

#define RIGHT(x, bits) ((x) >> (bits) | (x) << (32 - (bits)))
#define EXTEND(w, r)                                                                                   \
    w[r] += (RIGHT(w[(r + 1) & 15], 7) ^ RIGHT(w[(r + 1) & 15], 18) ^ w[(r + 1) & 15] >> 3) + w[(r + 9) & 15] + \
            (RIGHT(w[(r + 14) & 15], 17) ^ RIGHT(w[(r + 14) & 15], 19) ^ w[(r + 14) & 15] >> 10)

/* The variables stay in place, and their names move. */
static inline void mix(uint32 v[], uniform int r, uint32 word) {
    uint32 a = v[-r & 7], b = v[(1 - r) & 7], c = v[(2 - r) & 7];
    uint32 e = v[(4 - r) & 7], f = v[(5 - r) & 7], g = v[(6 - r) & 7];
    uint32 sum = v[(7 - r) & 7] + word + (g ^ (e & (f ^ g))) + (RIGHT(e, 6) ^ RIGHT(e, 11) ^ RIGHT(e, 25));
    v[(3 - r) & 7] += sum;
    v[(7 - r) & 7] = sum + (RIGHT(a, 2) ^ RIGHT(a, 13) ^ RIGHT(a, 22)) + ((a & b) | (c & (a | b)));
}

static inline void hash(uniform int digests[], const uniform int messages[], const uniform uint32 padding[]) {
    uint32 w[WAYS][16], v[WAYS][8], state[WAYS][8];
    EACH_WAY({
        UNROLL_4(half, 16 / programCount, {
            int rows[programCount];
            UNROLL_16(row, programCount,
                rows[row] = messages[16 * (way * programCount + row) + half * programCount + programIndex]);
            interleave(rows, programCount);
            UNROLL_16(k, programCount,
                w[way][(half * programCount + k) & 15] = rows[k]);
        });
        UNROLL_8(k, 8,
            v[way][k] = start[k]);
    });
    UNROLL_16(r, 16,
        EACH_WAY(mix(v[way], r, w[way][r] + constants[r])));
    for (uniform int first = 16; first < 64; first += 16)
        UNROLL_16(r, 16,
            EACH_WAY({
                EXTEND(w[way], r);
                mix(v[way], r, w[way][r] + constants[first + r]);
            }));
    UNROLL_8(k, 8,
        EACH_WAY(state[way][k] = v[way][k] += start[k]));
    for (uniform int first = 0; first < 64; first += 8)
        UNROLL_8(r, 8,
            EACH_WAY(mix(v[way], r, padding[first + r])));
    EACH_WAY({
        int words[8];
        UNROLL_8(k, 8,
            words[k] = state[way][k] + v[way][k]);
        interleave(words, 8);
        UNROLL_8(k, 8,
            digests[(8 * way + k) * programCount + programIndex] = words[k]);
    });
}

export void run_part(const uniform Args &a, const uniform Part &part) {
    uniform uint32 w[16] = {0x80000000, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 512}, padding[64];
    for (uniform int r = 0; r < 64; r++) {
        uniform int at = r & 15;
        if (r >= 16)
            EXTEND(w, at);
        padding[r] = w[at] + constants[r];
    }
    uniform int last_messages[16 * BATCH], last_digests[8 * BATCH];
    uniform Span span = share(part, a.n, BATCH);
    for (uniform int first = span.first; first < span.end; first += BATCH) {
        uniform int left = span.end - first;
        uniform bool is_short = left < BATCH;
        if (is_short)
            memcpy(last_messages, a.messages + 16 * first, 64 * left);
        hash(is_short ? &last_digests[0] : a.digests + 8 * first,
             is_short ? &last_messages[0] : a.messages + 16 * first, padding);
        if (is_short)
            memcpy(a.digests + 8 * first, last_digests, 32 * left);
    }
}
