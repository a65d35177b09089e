/* The allocator of --unified-malloc by itself. */
// RUN: %kilncc -O2 -Wall -Wextra -Werror -fno-builtin --unified-malloc -pthread %s -o %t
// RUN: %on-host %t
// RUN: not --crash %on-host FREE_TWICE=1 %t a_second_free 2>&1 | FileCheck %s
// CHECK: a block from malloc was freed twice
#include "conformance/harness.h"

#include <errno.h>
#include <kiln/abi/malloc.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

void *glibc_malloc(size_t size) __asm__("__libc_malloc");

TEST(sizes_and_alignments) {
    for (size_t align = 16; align <= 8 << 20; align *= 2) {
        for (size_t size = 0; size < 9 << 20; size += size / 5 + 1) {
            char *a = memalign(align, size), *b = memalign(align, size);
            EXPECT(kiln_allocator.holds(a) && ((uintptr_t)a | (uintptr_t)b) % align == 0);
            EXPECT(malloc_usable_size(a) >= size && (size_t)labs(a - b) >= malloc_usable_size(a));
            free(a);
            free(b);
        }
    }
}

TEST(requests_that_cannot_be_met) {
    volatile size_t most = SIZE_MAX;
    char *block = strdup("kept");
    errno = 0;
    EXPECT(!malloc(most) && errno == ENOMEM);
    EXPECT(!calloc(most / 2, 3) && !malloc(most / 8) && !memalign(most, 1) && !realloc(block, most));
    EXPECT(strcmp(block, "kept") == 0);
    EXPECT_EQ(posix_memalign((void **)&block, 24, 1), EINVAL);
    free(block);
}

TEST(calloc_clears_what_was_used) {
    for (size_t size = 1; size < 20 << 20; size *= 3) {
        free(memset(malloc(size), 1, size));
        char *block = calloc(size, 1);
        EXPECT(!memchr(block, 1, size));
        free(block);
    }
}

TEST(blocks_of_glibc) {
    free(glibc_malloc(100));
    char *block = realloc(strcpy(glibc_malloc(6), "moved"), 1000);
    EXPECT(kiln_allocator.holds(block) && strcmp(block, "moved") == 0);
    free(block);
}

TEST(memory_goes_back_to_the_system) {
    enum { BLOCKS = 200000 };
    void **blocks = ARRAY(void *, BLOCKS);
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(1000);
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    int held = 0;
    for (int i = 0; i < BLOCKS; i++)
        held += kiln_allocator.holds(blocks[i]);
    EXPECT(held < BLOCKS / 2);
}

/* Threads pass blocks to each other. Each starts with its size, and every 61st byte after that follows from it. */
static size_t *_Atomic slots[1024];
static atomic_bool is_damaged;

static void check_block(const size_t *block, size_t limit) {
    for (size_t i = sizeof *block; block && i < *block && i < limit; i += 61)
        if (((const char *)block)[i] != (char)(*block + i))
            is_damaged = true;
}

static void *churn(void *seed) {
    unsigned state = (unsigned)(uintptr_t)seed;
    for (int turn = 0; turn < 30000; turn++) {
        size_t size = 8 + (size_t)rand_r(&state) % ((size_t)16 << rand_r(&state) % (turn % 64 ? 9 : 20));
        size_t *block = atomic_exchange(&slots[rand_r(&state) % COUNT(slots)], NULL);
        check_block(block = block ? realloc(block, size) : calloc(1, size), size);
        *block = size;
        for (size_t i = sizeof *block; i < size; i += 61)
            ((char *)block)[i] = (char)(size + i);
        check_block(block = atomic_exchange(&slots[rand_r(&state) % COUNT(slots)], block), SIZE_MAX);
        free(block);
    }
    return NULL;
}

TEST(threads_and_forks) {
    pthread_t threads[4];
    for (uintptr_t i = 0; i < COUNT(threads); i++)
        EXPECT_EQ(pthread_create(&threads[i], NULL, churn, (void *)i), 0);
    for (int i = 0; i < 10; i++) {
        pid_t child = fork();
        for (size_t size = 1; child == 0 && size < 9 << 20; size += size / 8 + 1)
            free(malloc(size));
        if (child == 0)
            _exit(0);
        int status = 1;
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    EXPECT(!is_damaged);
}

TEST(a_second_free) {
    void *volatile block = malloc(10);
    free(block);
    if (getenv("FREE_TWICE"))
        free(block);
    EXPECT(malloc(10) == block);
}
