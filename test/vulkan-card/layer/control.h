/* What a test that links with the layer can ask of it. */
#ifndef KILN_CARD_CONTROL_H
#define KILN_CARD_CONTROL_H

#include <stdint.h>

#define CARD_COUNTERS(X)                                                                \
    X(calls)     /* those that can fail */                                              \
    X(failures)  /* those that were made to */                                          \
    X(submits)   /* calls of vkQueueSubmit */                                           \
    X(allocated) /* calls of vkAllocateMemory that succeeded */                         \
    X(flushes)   /* ranges of memory that is not coherent, and the same for the next */ \
    X(invalidations)                                                                    \
    X(compiled)   /* pipelines that were not in their cache */                          \
    X(cache_hits) /* and those that were */                                             \
    X(live)       /* devices and their objects that have been created and not destroyed */

#define AS_COUNTER(name) _Atomic uint64_t name;
struct card_counters {
    CARD_COUNTERS(AS_COUNTER)
};

#pragma GCC visibility push(default)
extern struct card_counters card_counters;
/* Takes the words of $KILN_CARD, and changes only what they name. `fail` and `lose` count from now. */
void card_set(const char *words);
#pragma GCC visibility pop

#endif
