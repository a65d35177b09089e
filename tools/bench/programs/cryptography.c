/* Most of Monocypher, called from kernels and compared with the host. suites/library.py builds it.
 * For each kernel it prints the processor seconds of the first launch, of a second, and of a loop on the host. */
#if __has_include("monocypher.h")
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "monocypher.h"

enum { TEXT = 200, ARGON2_BLOCKS = 8, GROUP = 16 };

struct item {
    uint8_t key[32], nonce[24], text[TEXT], out[3][TEXT];
    uint64_t work[ARGON2_BLOCKS * 128];
    int size, verdicts[4];
};

static void hash(struct item *it) {
    crypto_blake2b(it->out[0], 64, it->text, it->size);
    crypto_blake2b_keyed(it->out[1], 32, it->key, 32, it->text, it->size);
    crypto_poly1305(it->out[2], it->text, it->size, it->key);
    it->verdicts[0] = crypto_verify64(it->out[0], it->out[1]);
}

static void seal(struct item *it) {
    uint8_t mac[16];
    crypto_aead_lock(it->out[0], mac, it->key, it->nonce, it->nonce, 7, it->text, it->size);
    it->verdicts[0] =
        crypto_aead_unlock(it->out[1], mac, it->key, it->nonce, it->nonce, 7, it->out[0], it->size);
    it->verdicts[1] =
        crypto_aead_unlock(it->out[2], mac, it->key, it->nonce, it->nonce, 6, it->out[0], it->size);
    crypto_chacha20_ietf(it->out[2], it->text, it->size, it->key, it->nonce, 1);
}

static void exchange(struct item *it) {
    uint8_t theirs[32];
    crypto_x25519_public_key(theirs, it->text);
    crypto_x25519(it->out[0], it->key, theirs);
    crypto_x25519_to_eddsa(it->out[1], theirs);
    crypto_elligator_map(it->out[2], it->key);
    it->verdicts[0] = crypto_elligator_rev(it->out[2] + 32, it->out[2], it->nonce[0]);
}

static void sign(struct item *it) {
    uint8_t secret[64], public[32];
    crypto_eddsa_key_pair(secret, public, it->key);
    crypto_eddsa_sign(it->out[0], secret, it->text, it->size);
    it->verdicts[0] = crypto_eddsa_check(it->out[0], public, it->text, it->size);
    it->verdicts[1] = crypto_eddsa_check(it->out[0], public, it->text, it->size - 1);
    crypto_eddsa_to_x25519(it->out[1], public);
}

static void stretch(struct item *it) {
    crypto_argon2(it->out[0], 32, it->work, (crypto_argon2_config){CRYPTO_ARGON2_ID, ARGON2_BLOCKS, 2, 1},
                  (crypto_argon2_inputs){it->text, it->nonce, it->size, 16}, crypto_argon2_no_extras);
}

#define JOBS(X) X(hash) X(seal) X(exchange) X(sign) X(stretch)
#define AS_KERNEL(job)                                \
    KILN_KERNEL void job##_each(struct item *items) { \
        job(&items[kiln_global_id(0)]);               \
    }
JOBS(AS_KERNEL)

#define AS_ROW(job) {#job, job, job##_each},
static const struct job {
    const char *name;
    void (*on_host)(struct item *), (*kernel)(struct item *);
} jobs[] = {JOBS(AS_ROW)};

static double seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static void fill(struct item *items, size_t count) {
    unsigned char *bytes = (unsigned char *)items;
    for (size_t i = 0; i < count * sizeof *items; i++)
        bytes[i] = (unsigned char)(i * 0x9e3779b1 >> 13);
    for (size_t i = 0; i < count; i++)
        items[i].size = TEXT - (int)(i % 100);
}

static double launch(kiln_stream *stream, const struct job *job, struct item *items, struct item *there,
                     size_t count) {
    fill(items, count);
    kiln_copy(stream, there, items, count * sizeof *items);
    kiln_stream_wait(stream);
    double start = seconds();
    kiln_launch(stream, KILN_RANGE(.global = {count}, .local = {GROUP}), job->kernel, there);
    kiln_status status = kiln_stream_wait(stream);
    double time = seconds() - start;
    kiln_copy(stream, items, there, count * sizeof *items);
    if (status != KILN_OK || kiln_stream_wait(stream) != KILN_OK) {
        fprintf(stderr, "%s: %s\n", job->name, kiln_last_error());
        exit(1);
    }
    return time;
}

int main(int argc, char **argv) {
    size_t count = GROUP * (argc > 1 ? strtoul(argv[1], NULL, 10) : 1);
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    struct item *there = kiln_alloc(device, count * sizeof *there);
    if (!stream || !there)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;
    struct item *got = malloc(2 * count * sizeof *got), *wanted = got + count;
    int wrong = 0;
    for (const struct job *job = jobs; job < jobs + sizeof jobs / sizeof *jobs; job++) {
        double first = launch(stream, job, got, there, count),
               second = launch(stream, job, got, there, count);
        fill(wanted, count);
        double start = seconds();
        for (size_t i = 0; i < count; i++)
            job->on_host(&wanted[i]);
        printf("%s %f %f %f\n", job->name, first, second, seconds() - start);
        if (memcmp(got, wanted, count * sizeof *got) != 0)
            wrong = fprintf(stderr, "%s differs from the host\n", job->name);
    }
    free(got);
    kiln_device_close(device);
    return wrong != 0;
}
#endif
