/* A ray tracer in plain C, which knows nothing of Kiln. Its scene is a tree of spheres: each node's sphere is either
 * solid, or bounds the node's two children. */
#ifndef KILN_EXAMPLE_SCENE_H
#define KILN_EXAMPLE_SCENE_H

struct vector {
    float x, y, z;
};

struct node {
    struct vector centre;
    float radius;
    struct node *children[2]; /* NULL for a solid sphere */
    struct vector colour;
    float shine; /* the share of light that it reflects */
};

/* A ball with nine smaller balls on it, each with nine of its own, and so on. Exits if memory runs out. */
struct node *build_scene(int generations);
void free_scene(struct node *node);

/* Writes red, green and blue. */
void draw_pixel(unsigned char *pixel, const struct node *scene, int x, int y, int width, int height);

#endif
