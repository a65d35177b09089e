/* Traces a tile of pixels one bounce at a time, and packs the rays that go on into full vectors. A vector starts
 * as a block of pixels, and takes a root only for a sphere that one of its rays hits. */
#include "../parts.isph"

struct Args {
    uint32 *pixels;
    float *spheres, *paints;
    int count, width, height;
};

#define BOUNCES 3
#define FAR 40.0f
#define GAP 0.002f
#define TILE_WIDTH 64
#define TILE_HEIGHT 8
#define TILE (TILE_WIDTH * TILE_HEIGHT)

static const uniform float eye[3] = {0.137f, 3.0f, -7.031f};

typedef float<3> Vector;

struct Ray {
    Vector origin, direction, colour;
    float weight;
};

struct Queue {
    int pixel[TILE + programCount];
    int fields[10][TILE + programCount];
    int count;
};

static inline float dot(Vector a, Vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Vector normalize(Vector v) {
    return v * (1.0f / sqrt(dot(v, v)));
}

static inline bool meets(const uniform float sphere[], Vector origin, Vector direction, float &along, float &inside) {
    Vector to_centre = {sphere[0] - origin.x, sphere[1] - origin.y, sphere[2] - origin.z};
    along = dot(to_centre, direction);
    inside = along * along - dot(to_centre, to_centre) + sphere[3] * sphere[3];
    return (inside >= 0.0f) & (along >= 0.0f);
}

/* Adds one bounce's light, and says which rays go on. All lanes run unmasked. For rays from the eye, `views` has the
 * part of each sphere's test that they share. */
static inline bool bounce(const uniform Args &a, Ray &ray, bool is_live, uniform bool is_first,
                          const uniform float views[]) {
    const Vector sun = {0.48f, 0.8f, -0.36f};
    float nearest = select(ray.direction.y < 0.0f, min(-ray.origin.y / ray.direction.y, FAR), (varying float)FAR);
    float along, inside, sphere[3] = {0, 0, 0}, paint[4] = {0, 0, 0, 0};
    bool is_sphere = false;
    for (uniform int s = 0; s < 4 * a.count; s += 4) {
        bool hits;
        if (is_first) {
            along = views[s] * ray.direction.x + views[s + 1] * ray.direction.y + views[s + 2] * ray.direction.z;
            inside = along * along + views[s + 3];
            hits = (inside >= 0.0f) & (along >= 0.0f);
        } else {
            hits = meets(a.spheres + s, ray.origin, ray.direction, along, inside) & is_live;
        }
        if (any(hits)) {
            float t = along - sqrt(inside);
            hits &= t < nearest;
            nearest = select(hits, t, nearest);
            is_sphere |= hits;
            UNROLL_4(k, 3,
                sphere[k] = select(hits, (varying float)a.spheres[s + k], sphere[k]));
            UNROLL_4(k, 4,
                paint[k] = select(hits, (varying float)a.paints[s + k], paint[k]));
        }
    }
    bool is_sky = nearest >= FAR;
    Vector seen = {0.6f - 0.4f * ray.direction.y, 0.7f - 0.3f * ray.direction.y, 1.0f};
    is_live &= !is_sky;
    if (!any(is_live)) {
        ray.colour = ray.colour + ray.weight * seen;
        return false;
    }

    Vector at = ray.origin + nearest * ray.direction;
    Vector outwards = {at.x - sphere[0], at.y - sphere[1], at.z - sphere[2]};
    Vector normal = {0.0f, 1.0f, 0.0f};
    if (any(is_sphere)) {
        outwards = normalize(outwards);
        UNROLL_4(k, 3,
            normal[k] = select(is_sphere, outwards[k], normal[k]));
    }
    float grey = select((((int)floor(at.x) + (int)floor(at.z)) & 1) != 0, (varying float)0.9f, (varying float)0.3f);
    ray.origin = at + GAP * normal;
    float light = dot(normal, sun);
    bool is_lit = is_live & (light >= 0.0f);
    uniform int s = 0;
    for (; s + 4 <= a.count && any(is_lit); s += 4)
        UNROLL_4(k, 4,
            is_lit &= !meets(a.spheres + 4 * (s + k), ray.origin, sun, along, inside));
    for (; s < a.count && any(is_lit); s++)
        is_lit &= !meets(a.spheres + 4 * s, ray.origin, sun, along, inside);
    float matt = (1.0f - paint[3]) * select(is_lit, 0.2f + 0.8f * light, (varying float)0.2f);
    UNROLL_4(k, 3,
        ray.colour[k] += ray.weight * select(is_sky, seen[k], matt * select(is_sphere, paint[k], grey)));
    ray.weight *= paint[3];
    ray.direction = ray.direction - 2.0f * dot(ray.direction, normal) * normal;
    return is_live & (paint[3] != 0.0f);
}

static inline uint32 encode(Vector colour) {
    int bytes = 0;
    UNROLL_4(k, 3,
        bytes |= (int)(255.0f * sqrt(clamp(colour[k], 0.0f, 1.0f)) + 0.5f) << 8 * k);
    return bytes;
}

static inline void push(uniform Queue &queue, int pixel, const Ray &ray, bool goes_on) {
    if (goes_on) {
        UNROLL_4(k, 3, {
            packed_store_active(&queue.fields[k][queue.count], (int)intbits(ray.origin[k]));
            packed_store_active(&queue.fields[3 + k][queue.count], (int)intbits(ray.direction[k]));
            packed_store_active(&queue.fields[6 + k][queue.count], (int)intbits(ray.colour[k]));
        });
        packed_store_active(&queue.fields[9][queue.count], (int)intbits(ray.weight));
        queue.count += packed_store_active(&queue.pixel[queue.count], pixel);
    }
}

static inline void trace_tile(const uniform Args &a, uniform int left, uniform int top, uniform Queue &queue,
                              const uniform float views[]) {
    queue.count = 0;
    for (uniform int row = top; row < min(top + TILE_HEIGHT, a.height); row += 2)
        for (uniform int column = left; column < min(left + TILE_WIDTH, a.width); column += programCount / 2) {
            int x = column + (programIndex & (programCount / 2 - 1)), y = row + programIndex / (programCount / 2);
            bool is_live = (x < a.width) & (y < a.height);
            Vector through = {(x + 0.5f) / a.width - 0.5f, (0.1f * a.height - y) / a.width, 1.0f};
            Ray ray = {{eye[0], eye[1], eye[2]}, normalize(through), {0.0f, 0.0f, 0.0f}, 1.0f};
            bool goes_on = bounce(a, ray, is_live, true, views);
            uint32 bytes = encode(ray.colour);
            /* Each half of the vector is a run of one row. */
            if (is_live & (y == row))
                (a.pixels + row * a.width + column)[programIndex] = bytes;
            if (is_live & (y != row))
                (a.pixels + (row + 1) * a.width + column - programCount / 2)[programIndex] = bytes;
            push(queue, y * a.width + x, ray, goes_on);
        }
    for (uniform int turn = 1; turn < BOUNCES; turn++) {
        uniform int count = queue.count;
        queue.count = 0;
        for (uniform int first = 0; first < count; first += programCount) {
            int i = first + programIndex;
            int pixel = queue.pixel[i];
            Ray ray;
            UNROLL_4(k, 3, {
                ray.origin[k] = floatbits(queue.fields[k][i]);
                ray.direction[k] = floatbits(queue.fields[3 + k][i]);
                ray.colour[k] = floatbits(queue.fields[6 + k][i]);
            });
            ray.weight = floatbits(queue.fields[9][i]);
            bool goes_on = bounce(a, ray, i < count, false, views) & (turn + 1 < BOUNCES);
            if ((i < count) & !goes_on)
                a.pixels[pixel] = encode(ray.colour);
            push(queue, pixel, ray, goes_on);
        }
    }
}

export void run_part(const uniform Args &a, const uniform Part &part) {
    uniform Queue queue;
    memset(&queue, 0, sizeof(uniform Queue)); /* Idle lanes compute too, and junk could be subnormal. */
    uniform float *uniform views = uniform new uniform float[4 * a.count];
    for (uniform int s = 0; s < 4 * a.count; s += 4) {
        views[s + 3] = a.spheres[s + 3] * a.spheres[s + 3];
        UNROLL_4(k, 3, {
            views[s + k] = a.spheres[s + k] - eye[k];
            views[s + 3] -= views[s + k] * views[s + k];
        });
    }
    uniform Span span = share(part, a.height, TILE_HEIGHT);
    for (uniform int top = span.first; top < span.end; top += TILE_HEIGHT)
        for (uniform int left = 0; left < a.width; left += TILE_WIDTH)
            trace_tile(a, left, top, queue, views);
    delete[] views;
}
