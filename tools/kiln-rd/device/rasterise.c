/* Finds the nearest polygon at each sample of a picture. kiln-rd compiles this for the device in use.
 *
 * Each row of a polygon is filled from one crossing of its outline to the next, so it may be concave. All is
 * in integers: polygons that share an edge leave no gap, and every device gives the same picture. */
#include <kiln/kernel.h>

struct corner {
    int x, y, depth;
};

struct crossing {
    int x, edge, depth;
};

enum { NO_EDGE = -1 };

static int interpolate(int from, int to, int part, int whole) {
    return from + (int)((long)(to - from) * part / whole);
}

static int comes_before(struct crossing a, struct crossing b) {
    return a.x < b.x || (a.x == b.x && a.edge < b.edge);
}

/* The first sample whose centre is at or after the coordinate. */
static int first_sample(int coordinate, int steps) {
    return (coordinate + steps / 2 - 1) / steps;
}

static struct crossing next_crossing(const struct corner *corners, const unsigned *polygon, int count, int y,
                                     struct crossing last) {
    struct crossing best = {0, NO_EDGE, 0};
    for (int edge = 0; edge < count; edge++) {
        struct corner p = corners[polygon[edge]], q = corners[polygon[edge + 1 < count ? edge + 1 : 0]];
        struct corner top = p.y < q.y ? p : q, bottom = p.y < q.y ? q : p;
        if (y < top.y || y >= bottom.y)
            continue;
        struct crossing here = {interpolate(top.x, bottom.x, y - top.y, bottom.y - top.y), edge,
                                interpolate(top.depth, bottom.depth, y - top.y, bottom.y - top.y)};
        if (comes_before(last, here) && (best.edge == NO_EDGE || comes_before(here, best)))
            best = here;
    }
    return best;
}

/* It runs twice, for polygons along x and rows along y. Without `nearest` it finds each sample's least depth,
 * and with it the first polygon that has that depth. Both arrays start at their largest value.
 * A sample is `steps` units of x and y wide. */
KILN_KERNEL void rasterise(const struct corner *corners, const unsigned *points, const unsigned *ends,
                           int width, int steps, unsigned *depths, unsigned *nearest) {
    unsigned number = kiln_global_id(0), start = number ? ends[number - 1] : 0;
    const unsigned *polygon = points + start;
    int count = ends[number] - start, top = corners[polygon[0]].y, bottom = top;
    for (int i = 1; i < count; i++) {
        int y = corners[polygon[i]].y;
        top = y < top ? y : top;
        bottom = y > bottom ? y : bottom;
    }
    for (int row = first_sample(top, steps) + kiln_global_id(1); row < first_sample(bottom, steps);
         row += kiln_global_size(1)) {
        struct crossing left, right = {-1, NO_EDGE, 0};
        int y = row * steps + steps / 2;
        while ((left = next_crossing(corners, polygon, count, y, right)).edge != NO_EDGE) {
            right = next_crossing(corners, polygon, count, y, left);
            for (int column = first_sample(left.x, steps); column < first_sample(right.x, steps); column++) {
                int sample = row * width + column;
                unsigned depth = interpolate(left.depth, right.depth, column * steps + steps / 2 - left.x,
                                             right.x - left.x);
                if (!nearest)
                    kiln_atomic_min(&depths[sample], depth);
                else if (depths[sample] == depth)
                    kiln_atomic_min(&nearest[sample], number);
            }
        }
    }
}
