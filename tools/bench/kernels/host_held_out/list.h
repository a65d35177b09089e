/* The host's held-out cases. They are listed apart, so that whoever tunes the compiler need not see them. */
#include "attention.h"
#include "binomial_tree.h"
#include "hash_probe.h"
#include "image_warp.h"
#include "median_filter.h"
#include "tridiagonal.h"

#define HOST_HELD_OUT_CASES(X) \
    X(attention), X(median_filter), X(tridiagonal), X(hash_probe), X(image_warp), X(binomial_tree)
