#include "../../case_helpers.h"

static uint32_t hash_probe_hash(uint32_t key) {
    key = (key ^ key >> 16) * 0x85ebca6bu;
    key = (key ^ key >> 13) * 0xc2b2ae35u;
    return key ^ key >> 16;
}

/* An odd factor gives each number a key of its own. */
static uint32_t hash_probe_key(uint32_t number) {
    return number * 0x9e3779b1u;
}

static uint32_t hash_probe_number(size_t query, size_t slots) {
    return 1 + random_bits(0, query) % slots;
}

/* The table is half full, and half of the keys are in it. A key's value is its number. */
static void prepare_hash_probe(struct bench_problem *p, double scale) {
    size_t count = scaled(400000, scale, 1), slots = 2;
    while (slots < count / 2)
        slots *= 2;
    add_arg(p, BENCH_OUTPUT, count * sizeof(int));
    uint32_t *keys = add_arg(p, BENCH_INPUT, count * sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = hash_probe_key(hash_probe_number(i, slots));
    uint32_t(*table)[2] = add_arg(p, BENCH_INPUT, slots * sizeof *table);
    memset(table, 0, slots * sizeof *table);
    for (uint32_t number = 1; number <= slots / 2; number++) {
        size_t at = hash_probe_hash(hash_probe_key(number)) % slots;
        while (table[at][0])
            at = (at + 1) % slots;
        table[at][0] = hash_probe_key(number);
        table[at][1] = number;
    }
    ADD_VALUE(p, unsigned, slots - 1);
    ADD_VALUE(p, int, count);
    set_range(p, count, 1, 256, 1);
    p->any_local = true;
    p->work = count;
}

static bool check_hash_probe(const struct bench_problem *p) {
    const int *found = p->args[0].data;
    size_t slots = (size_t)VALUE(p, 3, unsigned) + 1, count = VALUE(p, 4, int);
    for (size_t i = 0; i < count; i++) {
        uint32_t number = hash_probe_number(i, slots);
        if (!near(i, found[i], number <= slots / 2 ? number : 0, 0))
            return false;
    }
    return true;
}
