#include "../case_helpers.h"

enum { LONGEST_WORD = 16, WANTED_LENGTH = 11 };

static void prepare_edit_distance(struct bench_problem *p, double scale) {
    int n = scaled(150000, scale, 1);
    add_arg(p, BENCH_OUTPUT, n * sizeof(int));
    unsigned char *words = add_arg(p, BENCH_INPUT, (size_t)n * LONGEST_WORD);
    for (size_t i = 0; i < (size_t)n * LONGEST_WORD; i++) {
        bool has_ended = i % LONGEST_WORD >= 4 + random_bits(1, i / LONGEST_WORD) % 13;
        words[i] = has_ended ? 0 : 'a' + random_bits(2, i) % 6;
    }
    memcpy(add_arg(p, BENCH_INPUT, WANTED_LENGTH + 1), "abcfedcabde", WANTED_LENGTH + 1);
    ADD_VALUE(p, int, WANTED_LENGTH);
    ADD_VALUE(p, int, n);
    set_range(p, n, 1, 128, 1);
    p->any_local = true;
    p->work = n;
}

static bool check_edit_distance(const struct bench_problem *p) {
    const int *distances = p->args[0].data;
    const char *words = p->args[1].data, *wanted = p->args[2].data;
    size_t n = VALUE(p, 4, int);
    for (size_t i = 0; i < n; i += sample_step(n, 20000)) {
        const char *word = words + i * LONGEST_WORD, *end = memchr(word, 0, LONGEST_WORD);
        int length = end ? (int)(end - word) : LONGEST_WORD;
        double table[LONGEST_WORD + 1][WANTED_LENGTH + 1];
        for (int j = 0; j <= length; j++)
            for (int k = 0; k <= WANTED_LENGTH; k++)
                table[j][k] = !j || !k ? j + k
                                       : fmin(table[j - 1][k - 1] + (word[j - 1] != wanted[k - 1]),
                                              1 + fmin(table[j - 1][k], table[j][k - 1]));
        if (!near(i, distances[i], table[length][WANTED_LENGTH], 0))
            return false;
    }
    return true;
}
