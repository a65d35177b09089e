/* Cholesky factors, with a matrix in each lane. A band of rows is transposed in, solved in registers a column at a
 * time, and transposed out past the caches. The next band is fetched meanwhile. */
#include "../parts.isph"

struct Args {
    float *factors, *matrices;
};

#define ORDER 32
#define SIZE (ORDER * ORDER)
#define ROWS (2 * CHAINS)

struct Band {
    float at[ORDER][ROWS];
};

/* Lanes past the last matrix repeat it. */
static inline void load(Band &band, const uniform float matrices[], uniform int last, uniform int top) {
    for (uniform int r = 0; r < ROWS; r++)
        for (uniform int left = 0; left <= top + r; left += programCount) {
            int rows[programCount];
            UNROLL_16(m, programCount,
                rows[m] = intbits((matrices + min(m, last) * SIZE + (top + r) * ORDER + left)[programIndex]));
            interleave(rows, programCount);
            UNROLL_16(k, programCount,
                band.at[left + k][r] = floatbits(rows[k]));
        }
}

/* What it leaves above the diagonal is junk, which reaches nothing below. */
static inline void solve(Band bands[], uniform int top, const uniform float ahead[]) {
    Band &band = bands[top / ROWS];
    uniform int fetched = 0;
    for (uniform int k = 0; k < top + ROWS; k++) {
        for (; fetched * (top + ROWS) < (k + 1) * programCount; fetched++)
            UNROLL_16(line, ROWS * ORDER / 16,
                prefetch_l2(ahead + fetched * SIZE + 16 * line));
        Band &above = bands[k / ROWS];
        float rest[ROWS];
        UNROLL_8(r, ROWS,
            rest[r] = band.at[k][r]);
        for (uniform int j = 0; j < k; j++)
            UNROLL_8(r, ROWS,
                rest[r] -= band.at[j][r] * above.at[j][k % ROWS]);
        float diagonal = above.at[k][k % ROWS];
        if (k >= top) {
            UNROLL_8(r, ROWS,
                band.at[k][r] = rest[r]);
            diagonal = sqrt(band.at[k][k - top]);
        }
        UNROLL_8(r, ROWS,
            band.at[k][r] = rest[r] / diagonal);
        above.at[k][k % ROWS] = diagonal;
    }
}

static inline void store(uniform float factors[], const Band &band, uniform int last, uniform int top) {
    for (uniform int r = 0; r < ROWS; r++)
        for (uniform int left = 0; left < ORDER; left += programCount) {
            int rows[programCount];
            UNROLL_16(k, programCount,
                rows[k] = 0);
            if (left <= top + r) {
                UNROLL_16(k, programCount,
                    rows[k] = intbits(band.at[left + k][r]));
                interleave(rows, programCount);
            }
            UNROLL_16(m, programCount,
                streaming_store(factors + min(m, last) * SIZE + (top + r) * ORDER + left,
                                floatbits(select(left + programIndex <= top + r, rows[m], (varying int)0))));
        }
}

export void run_part(const uniform Args &a, const uniform Part &part) {
    Band bands[ORDER / ROWS];
    uniform Span span = share(part, part.range[0] / ORDER, programCount);
    for (uniform int first = span.first; first < span.end; first += programCount) {
        const uniform float *uniform matrices = a.matrices + first * SIZE;
        uniform int last = span.end - 1 - first;
        for (uniform int top = 0; top < ORDER; top += ROWS) {
            load(bands[top / ROWS], matrices, last, top);
            solve(bands, top, matrices + (top + ROWS < ORDER ? (top + ROWS) * ORDER : programCount * SIZE));
            store(a.factors + first * SIZE, bands[top / ROWS], last, top);
        }
    }
    memory_barrier();
}
