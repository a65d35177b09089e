/* Each kernel discards the quotients that have no specified value, which it can do only if they exist. */
#define KERNEL(T, least)                                                                   \
    kernel void divide_##T(global T *n, global T *d) {                                     \
        size_t i = get_global_id(0);                                                       \
        T q = n[i] / d[i], r = n[i] % d[i];                                                \
        T##4 wide_n = n[i], wide_d = (T##4)(d[i], 1, 0, d[i]), wide_q = wide_n / wide_d;   \
        bool unspecified = d[i] == 0 || (least && n[i] == least && d[i] == (T) - 1);       \
        n[i] = unspecified ? 77 : select(wide_q, (T##4)0, wide_d == (T)0).w == q ? q : 78; \
        d[i] = unspecified ? 77 : r;                                                       \
    }
KERNEL(char, CHAR_MIN)
KERNEL(short, SHRT_MIN)
KERNEL(int, INT_MIN)
KERNEL(uint, 0)
KERNEL(long, LONG_MIN)
KERNEL(ulong, 0)

kernel void constants(global int4 *out, int n) {
    const int4 d = (int4)(0, 1, 2, -1);
    out[0] = select(100 / d, (int4)0, d == 0);
    out[1] = select(n / d, (int4)0, d == 0);
    out[2] = (int4)((n / 0) & 0, (n % 0) & 0, (1 / 0) & 0, (INT_MIN / -1) & 0) + 5;
}

int quotient_or_zero(int n, int d) {
    int q = n / d;
    return d ? q : 0;
}
