/* Pictures of one chemical: a colour map of a plane, or a plot of a line. */
#ifndef KILN_RD_PICTURE_H
#define KILN_RD_PICTURE_H

#include "pattern.h"

struct view {
    unsigned chemical;
    double low, high; /* the values at the two ends of the colour map */
    size_t slice;     /* along z, of a 3-D grid */
    unsigned zoom;
};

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
