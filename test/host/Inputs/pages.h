/* Memory beside pages that fault. */
#ifndef KILN_TEST_PAGES_H
#define KILN_TEST_PAGES_H

#include "conformance/harness.h"

#include <sys/mman.h>

enum { PAGE = 4096 };

/* Address space that faults, but for the pages that open_page allows. */
static inline char *reserve(size_t bytes) {
    char *start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    EXPECT(start != MAP_FAILED);
    return start;
}

static inline void *open_page(char *page) {
    EXPECT(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
    return page;
}

static inline void *before_fault(size_t bytes) {
    return (char *)open_page(reserve(3 * PAGE) + PAGE) + PAGE - bytes;
}

#endif
