/* Prints the checksum of each program that ends soon and has no misaligned access, as "SEED CHECKSUM". The programs
 * call __sanitizer_cov_trace_pc in each basic block, and trap where they are misaligned. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

#include "csmith_table.h"

enum { FEWEST_BLOCKS = 20, MOST_BLOCKS = 200000 };

static sigjmp_buf dropped;
static int blocks;

static void drop(int number) {
    siglongjmp(dropped, number);
}

void __sanitizer_cov_trace_pc(void) { // NOLINT(bugprone-reserved-identifier)
    if (++blocks > MOST_BLOCKS)
        drop(1);
}

static void print_checksum(const struct reference *program) {
    blocks = 0;
    if (sigsetjmp(dropped, 1))
        return;
    program->run();
    if (blocks >= FEWEST_BLOCKS)
        printf("%d %#lx\n", program->seed, program->checksum());
}

int main(void) {
    sigaction(SIGILL, &(struct sigaction){.sa_handler = drop}, NULL);
    for (const struct reference *program = references; program->run; program++)
        print_checksum(program);
    return 0;
}
