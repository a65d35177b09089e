/* The random numbers of <stdlib.h>, in glibc's sequences. Each work-item has its own hidden state. */
#include "device/libc.h"

int rand_r(unsigned *seed) {
    unsigned result = 0;
    for (int i = 0; i < 3; i++) {
        *seed = *seed * 1103515245 + 12345;
        result = result << 10 | (*seed >> 16 & (i ? 1023 : 2047));
    }
    return result;
}

/* ---- rand and random: each word is the sum of those 31 and 3 before it ---- */

enum { LONG_LAG = 31, SHORT_LAG = 3 };

static _Thread_local struct additive {
    uint32_t words[LONG_LAG];
    uint32_t place, seed;
    bool is_started;
} additive;

static uint32_t add_next(struct additive *state) {
    uint32_t place = state->place;
    state->place = (place + 1) % LONG_LAG;
    return state->words[(place + SHORT_LAG) % LONG_LAG] += state->words[place];
}

APART void kiln_start_random(struct additive *state) {
    int32_t word = state->seed ? state->seed : 1;
    for (int i = 0; i < LONG_LAG; i++) {
        state->words[i] = word;
        word = 16807L * word % INT32_MAX;
        word += word < 0 ? INT32_MAX : 0;
    }
    state->place = 0;
    state->is_started = true;
    for (int i = 0; i < 10 * LONG_LAG; i++)
        add_next(state);
}

void srandom(unsigned seed) {
    additive.seed = seed;
    additive.is_started = false;
}

long random(void) {
    if (!additive.is_started)
        kiln_start_random(&additive);
    return add_next(&additive) >> 1;
}

void srand(unsigned seed) {
    srandom(seed);
}

int rand(void) {
    return random();
}

/* ---- The rand48 family, as POSIX defines it ---- */

#define USUAL_FACTOR 0x5deece66d
enum { USUAL_ADDEND = 11 };

static _Thread_local unsigned short state[3], earlier_state[3];
static _Thread_local uint64_t factor = USUAL_FACTOR, addend = USUAL_ADDEND;

static uint64_t join(const unsigned short parts[3]) {
    return parts[0] | (uint64_t)parts[1] << 16 | (uint64_t)parts[2] << 32;
}

static void split(unsigned short parts[3], uint64_t value) {
    parts[0] = value, parts[1] = value >> 16, parts[2] = value >> 32;
}

static uint64_t step(unsigned short parts[3]) {
    split(parts, join(parts) * factor + addend);
    return join(parts);
}

double erand48(unsigned short parts[3]) {
    return (double)step(parts) * 0x1p-48;
}

long nrand48(unsigned short parts[3]) {
    return step(parts) >> 17;
}

long jrand48(unsigned short parts[3]) {
    return (int32_t)(step(parts) >> 16);
}

double drand48(void) {
    return erand48(state);
}

long lrand48(void) {
    return nrand48(state);
}

long mrand48(void) {
    return jrand48(state);
}

static void restart(uint64_t value) {
    split(state, value);
    factor = USUAL_FACTOR;
    addend = USUAL_ADDEND;
}

void srand48(long seed) {
    restart((uint64_t)seed << 16 | 0x330e);
}

unsigned short *seed48(unsigned short seed[3]) {
    split(earlier_state, join(state));
    restart(join(seed));
    return earlier_state;
}

void lcong48(unsigned short parameters[7]) {
    split(state, join(parameters));
    factor = join(parameters + 3);
    addend = parameters[6];
}
