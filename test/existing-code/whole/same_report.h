/* Runs `report`, which the test defines, in each work-item and on the host, and compares what it writes. */
#ifndef KILN_TEST_SAME_REPORT_H
#define KILN_TEST_SAME_REPORT_H

#include "conformance/harness.h"

enum { REPORTS = 3, REPORT_SIZE = 2048 };

static void report(char *text, int item);

KILN_KERNEL void report_all(char *texts) {
    report(texts + kiln_global_id(0) * REPORT_SIZE, (int)kiln_global_id(0));
}

/* The host's report must hold `proof`, so that two equal failures do not pass. */
static void expect_same_reports(const char *proof) {
    char *texts = ARRAY(char, REPORTS *REPORT_SIZE), expected[REPORT_SIZE];
    LAUNCH(KILN_RANGE(.global = {REPORTS}), report_all, ON_DEVICE(texts));
    for (int item = 0; item < REPORTS; item++) {
        report(expected, item);
        if (!strstr(expected, proof) || strncmp(texts + item * REPORT_SIZE, expected, REPORT_SIZE) != 0)
            FAIL("item %d reports\n%.*s\nand the host\n%s", item, REPORT_SIZE, texts + item * REPORT_SIZE,
                 expected);
    }
}

#endif
