#include "scene.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

static struct vector add_scaled(struct vector a, float scale, struct vector b) {
    return (struct vector){a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z};
}

static struct vector scaled(float scale, struct vector a) {
    return (struct vector){scale * a.x, scale * a.y, scale * a.z};
}

static struct vector minus(struct vector a, struct vector b) {
    return add_scaled(a, -1, b);
}

static float dot(struct vector a, struct vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static struct vector cross(struct vector a, struct vector b) {
    return (struct vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static struct vector unit(struct vector a) {
    return scaled(1 / sqrtf(dot(a, a)), a);
}

/* ---- Building ---- */

static struct node *new_node(struct node value) {
    struct node *node = malloc(sizeof *node);
    if (!node)
        errx(1, "the scene does not fit in memory");
    *node = value;
    return node;
}

/* Puts the smallest sphere around the two. */
static struct node *join(struct node *a, struct node *b) {
    struct vector between = minus(b->centre, a->centre);
    float distance = sqrtf(dot(between, between));
    float from = fminf(-a->radius, distance - b->radius), to = fmaxf(a->radius, distance + b->radius);
    struct vector centre =
        distance > 0 ? add_scaled(a->centre, (from + to) / 2 / distance, between) : a->centre;
    return new_node((struct node){centre, (to - from) / 2, .children = {a, b}});
}

static struct node *join_all(struct node **nodes, int count) {
    return count == 1 ? *nodes
                      : join(join_all(nodes, count / 2), join_all(nodes + count / 2, count - count / 2));
}

static struct node *build_ball(struct vector centre, float radius, struct vector up, int generations) {
    static const struct vector colours[] = {{0.9f, 0.3f, 0.2f}, {0.9f, 0.7f, 0.2f}, {0.2f, 0.5f, 0.9f}};
    struct node *ball =
        new_node((struct node){centre, radius, .colour = colours[generations % 3], .shine = 0.4f});
    if (generations == 1)
        return ball;
    struct vector east = unit(cross(up, (struct vector){0.3f, 0.1f, 1})), north = cross(up, east);
    struct node *small[9];
    for (int i = 0; i < 9; i++) {
        float around = i < 6 ? 1.0472f * i : 2.0944f * i + 0.5236f, rise = i < 6 ? 0 : 1.4f;
        struct vector out =
            unit(add_scaled(add_scaled(scaled(rise, up), cosf(around), east), sinf(around), north));
        small[i] = build_ball(add_scaled(centre, radius * 4 / 3, out), radius / 3, out, generations - 1);
    }
    return join(ball, join_all(small, 9));
}

struct node *build_scene(int generations) {
    struct node *ground =
        new_node((struct node){{0, -31, 0}, 30, .colour = {0.8f, 0.8f, 0.8f}, .shine = 0.1f});
    return join(ground, build_ball((struct vector){0, 0, 0}, 1, (struct vector){0, 1, 0}, generations));
}

void free_scene(struct node *node) {
    if (!node)
        return;
    free_scene(node->children[0]);
    free_scene(node->children[1]);
    free(node);
}

/* ---- Tracing ---- */

struct ray {
    struct vector from, direction;
};

struct hit {
    const struct node *sphere;
    float distance;
};

/* The nearest solid sphere of the tree that the ray meets, unless `best` is nearer. */
static struct hit find_hit(const struct node *node, const struct ray *ray, struct hit best) {
    struct vector to_centre = minus(node->centre, ray->from);
    float along = dot(to_centre, ray->direction);
    struct vector aside = add_scaled(to_centre, -along, ray->direction);
    float room = node->radius * node->radius - dot(aside, aside);
    if (room < 0)
        return best;
    float enters = along - sqrtf(room), leaves = along + sqrtf(room);
    if (leaves < 0 || enters >= best.distance)
        return best;
    if (!node->children[0])
        return enters > 0 ? (struct hit){node, enters} : best;
    return find_hit(node->children[1], ray, find_hit(node->children[0], ray, best));
}

static struct vector trace(const struct node *scene, struct ray ray, int bounces) {
    const struct hit none = {NULL, 1e30f};
    struct hit hit = find_hit(scene, &ray, none);
    if (!hit.sphere)
        return add_scaled((struct vector){0.7f, 0.8f, 1}, ray.direction.y,
                          (struct vector){-0.5f, -0.4f, -0.1f});
    struct vector normal = unit(minus(add_scaled(ray.from, hit.distance, ray.direction), hit.sphere->centre));
    struct vector place = add_scaled(hit.sphere->centre, hit.sphere->radius + 1e-3f, normal);
    struct ray to_sun = {place, unit((struct vector){-1, 2, -1})};
    float sun = dot(normal, to_sun.direction);
    if (sun < 0 || find_hit(scene, &to_sun, none).sphere)
        sun = 0;
    struct vector own = scaled((1 - hit.sphere->shine) * (0.15f + 0.85f * sun), hit.sphere->colour);
    if (bounces == 0)
        return own;
    struct ray mirrored = {place, add_scaled(ray.direction, -2 * dot(ray.direction, normal), normal)};
    return add_scaled(own, hit.sphere->shine, trace(scene, mirrored, bounces - 1));
}

static unsigned char to_byte(float light) {
    return (unsigned char)(255 * sqrtf(fminf(fmaxf(light, 0), 1)) + 0.5f);
}

void draw_pixel(unsigned char *pixel, const struct node *scene, int x, int y, int width, int height) {
    struct vector eye = {0, 2.2f, -5.5f}, ahead = unit((struct vector){0, -2, 5.5f}), right = {1, 0, 0};
    float across = (x + 0.5f - width / 2.0f) / height, down = (y + 0.5f - height / 2.0f) / height;
    struct vector direction =
        add_scaled(add_scaled(scaled(1.6f, ahead), across, right), down, cross(right, ahead));
    struct vector light = trace(scene, (struct ray){eye, unit(direction)}, 3);
    pixel[0] = to_byte(light.x);
    pixel[1] = to_byte(light.y);
    pixel[2] = to_byte(light.z);
}
