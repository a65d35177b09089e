/* What the programs of csmith.py share with the two files that run them. Each table ends with an empty row. */
#include <stdint.h>

struct program {
    int seed;
    uint64_t (*checksum)(void);
    void (*kernel)(uint64_t *checksum);
    uint64_t expected;
};
extern const struct program programs[];

struct reference {
    int seed;
    uint64_t (*checksum)(void);
    void (*run)(void);
};
extern const struct reference references[];
