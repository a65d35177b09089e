#include "../../case_helpers.h"

static void prepare_sha256(struct bench_problem *p, double scale) {
    size_t n = scaled(250000, scale, 1);
    add_arg(p, BENCH_OUTPUT, n * sizeof(uint32_t[8]));
    uint32_t *messages = add_arg(p, BENCH_INPUT, n * sizeof(uint32_t[16]));
    for (size_t i = 0; i < 16 * n; i++)
        messages[i] = random_bits(p->arg_count, i);
    ADD_VALUE(p, int, n);
    set_range(p, n, 1, 256, 1);
    p->any_local = true;
    p->work = n;
}

/* The standard's constants are the fractions of the roots of the first primes. */
static void sha256_constants(uint32_t *words, int count, double (*root)(double)) {
    for (int number = 2, found = 0; found < count; number++) {
        int factor = 2;
        while (number % factor)
            factor++;
        if (factor == number)
            words[found++] = (uint32_t)(fmod(root(number), 1) * 0x1p32);
    }
}

static uint32_t sha256_turn(uint32_t x, int bits) {
    return x >> bits | x << (32 - bits);
}

static void sha256_block(uint32_t state[8], const uint32_t block[16], const uint32_t constants[64]) {
    uint32_t w[64], v[8];
    memcpy(w, block, sizeof(uint32_t[16]));
    for (int r = 16; r < 64; r++)
        w[r] = w[r - 16] + (sha256_turn(w[r - 15], 7) ^ sha256_turn(w[r - 15], 18) ^ w[r - 15] >> 3) +
               w[r - 7] + (sha256_turn(w[r - 2], 17) ^ sha256_turn(w[r - 2], 19) ^ w[r - 2] >> 10);
    memcpy(v, state, sizeof v);
    for (int r = 0; r < 64; r++) {
        uint32_t a = v[0], e = v[4], choice = (e & v[5]) | (~e & v[6]),
                 most = (a & v[1]) | (v[2] & (a | v[1]));
        uint32_t sum = v[7] + (sha256_turn(e, 6) ^ sha256_turn(e, 11) ^ sha256_turn(e, 25)) + choice +
                       constants[r] + w[r];
        memmove(v + 1, v, sizeof(uint32_t[7]));
        v[4] += sum;
        v[0] = sum + (sha256_turn(a, 2) ^ sha256_turn(a, 13) ^ sha256_turn(a, 22)) + most;
    }
    for (int k = 0; k < 8; k++)
        state[k] += v[k];
}

static bool check_sha256(const struct bench_problem *p) {
    static const uint32_t padding[16] = {0x80000000, [15] = 512};
    const uint32_t *digests = p->args[0].data, *messages = p->args[1].data;
    uint32_t start[8], constants[64], state[8];
    sha256_constants(start, 8, sqrt);
    sha256_constants(constants, 64, cbrt);
    size_t n = VALUE(p, 2, int);
    for (size_t i = 0; i < n; i += sample_step(n, 20000)) {
        memcpy(state, start, sizeof state);
        sha256_block(state, messages + 16 * i, constants);
        sha256_block(state, padding, constants);
        for (int k = 0; k < 8; k++)
            if (!near(8 * i + k, digests[8 * i + k], state[k], 0))
                return false;
    }
    return true;
}
