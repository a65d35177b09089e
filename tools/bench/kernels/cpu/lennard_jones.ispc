/* Lennard-Jones forces, with an atom in each lane. A block of atoms goes through its lists together, so that they
 * are read in long runs. Neighbours are copied whole and then transposed, which is faster than three gathers. */
#include "../parts.isph"

struct Args {
    float *forces, *positions;
    int *counts, *neighbours;
    float cutoff_squared;
    int n;
};

#define BLOCK 256
#define VECTORS (BLOCK / programCount)

typedef uniform float<4> Atom;

export void run_part(const uniform Args &a, const uniform Part &part) {
    const Atom *uniform positions = (const Atom *uniform)a.positions;
    Atom others[BLOCK];
    float self[VECTORS][3], force[VECTORS][4];
    int counts[VECTORS];
    uniform int longest[VECTORS];
    for (uniform int i = 0; i < BLOCK; i++)
        others[i] = positions[0];
    uniform Span span = share(part, a.n, BLOCK);
    for (uniform int first = span.first; first < span.end; first += BLOCK) {
        uniform int size = min(BLOCK, span.end - first);
        uniform int vectors = (size + programCount - 1) / programCount, most = 0;
        for (uniform int v = 0; v < vectors; v++) {
            int i = min(first + v * programCount + programIndex, a.n - 1);
            UNROLL_4(axis, 3,
                self[v][axis] = a.positions[4 * i + axis]);
            UNROLL_4(axis, 4,
                force[v][axis] = 0);
            counts[v] = a.counts[i];
            longest[v] = reduce_max(counts[v]);
            most = max(most, longest[v]);
        }
        for (uniform int k = 0; k < most; k++) {
            /* A list is filled up with atom 0. */
            const uniform int *uniform list = a.neighbours + k * a.n + first;
            uniform int next = 0;
            for (; next + 16 <= size; next += 16) {
                prefetch_l1(list + 2 * a.n + next);
                UNROLL_16(i, 16,
                    others[next + i] = positions[list[next + i]]);
            }
            for (; next < size; next++)
                others[next] = positions[list[next]];
            for (uniform int v = 0; v < vectors; v++) {
                if (k >= longest[v])
                    continue;
                float x, y, z, w;
                aos_to_soa4((uniform float *uniform)&others[v * programCount], &x, &y, &z, &w);
                float dx = self[v][0] - x, dy = self[v][1] - y, dz = self[v][2] - z;
                float r2 = dx * dx + dy * dy + dz * dz;
                float inverse2 = select((k < counts[v]) & (r2 < a.cutoff_squared), 1.0f / r2, (varying float)0);
                float inverse6 = inverse2 * inverse2 * inverse2;
                float scale = inverse2 * inverse6 * (48.0f * inverse6 - 24.0f);
                force[v][0] += scale * dx;
                force[v][1] += scale * dy;
                force[v][2] += scale * dz;
                force[v][3] += 2.0f * inverse6 * (inverse6 - 1.0f);
            }
        }
        for (uniform int v = 0; v < vectors; v++)
            soa_to_aos4(force[v][0], force[v][1], force[v][2], force[v][3],
                        (uniform float *uniform)&others[v * programCount]);
        memcpy(a.forces + 4 * first, &others[0], size * sizeof(Atom));
    }
}
