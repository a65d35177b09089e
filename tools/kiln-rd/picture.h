/* Pictures of one chemical: a colour map of a plane, a plot of a line, or a shaded mesh. */
#ifndef KILN_RD_PICTURE_H
#define KILN_RD_PICTURE_H

#include <kiln/runtime.h>

#include "pattern.h"

struct view {
    unsigned chemical;
    double low, high; /* the values at the two ends of the colour map */
    size_t slice;     /* along z, of a 3-D grid */
    unsigned zoom;
    bool has_turn;
    double turn[2];            /* of the eye around a mesh, in degrees: to the right, and up */
    const struct scene *scene; /* once a mesh is rasterised */
};

/* The colour map, and then some fixed colours. */
enum { SHADES = 252, PAPER = SHADES, AXIS, INK, NOT_A_NUMBER, COLOURS };

/* scene.c: what each pixel of a mesh's picture shows, which is the same in every frame. */
enum { MESH_PICTURE_SIDE = 512, MAX_MESH_ZOOM = 16 };
const struct scene *rasterise(kiln_device *device, kiln_stream *stream, const struct mesh *mesh,
                              const struct view *view);
/* Gives each cell its colour of the palette, and returns the picture's red, green and blue bytes. */
unsigned char *shade(const struct scene *scene, const unsigned char *cell_colours,
                     const unsigned char (*palette)[3], size_t size[2]);

/* As the pattern's render_settings have it. */
struct view default_view(const struct pattern *pattern);
/* Fails if the view does not suit the grid. */
void check_view(const struct view *view, const struct grid *grid);

/* The bytes of a PNG file. The caller frees them. */
struct png {
    unsigned char *bytes;
    size_t size;
};
struct png draw(const struct grid *grid, const struct view *view);

struct animation {
    struct output_file file;
    uint32_t frames, sequence;
    long count_position; /* of the chunk that gives the number of frames */
};
void animation_add(struct animation *animation, struct png frame);
void animation_finish(struct animation *animation);

#endif
