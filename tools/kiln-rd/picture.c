#include "picture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <png.h>

enum { PLOT_WIDTH = 512, PLOT_HEIGHT = 256, WIDEST_PLOT = 4096, MAX_PIXELS = 1 << 28, MAX_SIDE = 1000000 };

struct canvas {
    size_t width, height;
    unsigned char *pixels;
};

static const xmlNode *setting_named(const struct pattern *pattern, const char *name) {
    return child_named(child_named(pattern->rd, "render_settings"), name);
}

static double setting(const struct pattern *pattern, const char *name, double fallback) {
    return number_or(setting_named(pattern, name), "value", fallback);
}

/* The plane that Ready shows, if that lies across z; else the middle one. */
static size_t default_slice(const struct pattern *pattern) {
    const char *axis = attribute(setting_named(pattern, "slice_3D_axis"), "value");
    double depth = (double)pattern->grid.size[2];
    double position = !axis || is(axis, "z") ? setting(pattern, "slice_3D_position", 0.5) : 0.5;
    return (size_t)fmin(fmax(position * depth, 0), depth - 1);
}

struct view default_view(const struct pattern *pattern) {
    const char *name = attribute(setting_named(pattern, "active_chemical"), "value");
    unsigned chemical = name ? chemical_number(name, strlen(name)) : 0;
    return (struct view){.chemical = chemical < pattern->grid.chemicals ? chemical : 0,
                         .low = setting(pattern, "low", 0),
                         .high = setting(pattern, "high", 1),
                         .slice = default_slice(pattern),
                         .zoom = 1};
}

/* The picture's size before any zoom. The axes that it shows are the first with more than one cell. */
static struct canvas canvas_for(const struct grid *grid) {
    size_t width = grid->size[0] > 1 ? grid->size[0] : grid->size[1] > 1 ? grid->size[1] : grid->size[2];
    if (dimensions_of(grid) == 1)
        return (struct canvas){.width = width < PLOT_WIDTH    ? PLOT_WIDTH
                                        : width > WIDEST_PLOT ? WIDEST_PLOT
                                                              : width,
                               PLOT_HEIGHT};
    return (struct canvas){.width = width,
                           dimensions_of(grid) == 3 ? grid->size[1] : cell_count(grid) / width};
}

void check_view(const struct view *view, const struct grid *grid) {
    struct canvas canvas = canvas_for(grid);
    double width = (double)canvas.width * view->zoom, height = (double)canvas.height * view->zoom;
    if (view->chemical >= grid->chemicals)
        fail("--chemical: the pattern has only the chemicals a to %s", chemical_name(grid->chemicals - 1));
    if (grid->mesh && grid->mesh->type->dimensions < 2)
        fail("each cell of '%s' is a %s, which has no surface to draw", grid->mesh->path,
             grid->mesh->type->name);
    if (grid->mesh && view->zoom > MAX_MESH_ZOOM)
        fail("--zoom: a mesh's picture is %d pixels times the zoom, which is at most %d", MESH_PICTURE_SIDE,
             MAX_MESH_ZOOM);
    if (view->slice >= grid->size[2])
        fail("--slice: the grid has only the slices 0 to %zu", grid->size[2] - 1);
    if (!grid->mesh && (width * height > MAX_PIXELS || fmax(width, height) > MAX_SIDE))
        fail("a picture of %.0f x %.0f is over the limit of %d pixels, and of %d a side", width, height,
             MAX_PIXELS, MAX_SIDE);
}

/* From 0 to 1. */
static double level_of(const struct view *view, double value) {
    return fmin(fmax((value - view->low) / (view->high - view->low), 0), 1);
}

static unsigned char colour_of(const struct view *view, double value) {
    return isnan(value) ? NOT_A_NUMBER : lround(level_of(view, value) * (SHADES - 1));
}

/* Row 0 of the grid is its southern edge, so it goes at the bottom. */
static void paint_plane(struct canvas canvas, const struct grid *grid, const struct view *view) {
    size_t width = canvas.width / view->zoom, height = canvas.height / view->zoom;
    size_t first = dimensions_of(grid) == 3 ? view->slice * width * height : 0;
    for (size_t y = 0; y < canvas.height; y++)
        for (size_t x = 0; x < canvas.width; x++) {
            double value = get_value(grid, view->chemical,
                                     first + (height - 1 - y / view->zoom) * width + x / view->zoom);
            canvas.pixels[y * canvas.width + x] = colour_of(view, value);
        }
}

static long plot_row(struct canvas canvas, const struct view *view, double value) {
    return lround((0.95 - 0.9 * level_of(view, value)) * (double)(canvas.height - 1));
}

/* The line between the cells, at a position that is counted in cells. */
static double value_between(const struct grid *grid, const struct view *view, double position) {
    size_t cell = (size_t)position, next = cell + 1 < cell_count(grid) ? cell + 1 : cell;
    double value = get_value(grid, view->chemical, cell);
    return value + (position - (double)cell) * (get_value(grid, view->chemical, next) - value);
}

static void paint_plot(struct canvas canvas, const struct grid *grid, const struct view *view) {
    memset(canvas.pixels, PAPER, canvas.width * canvas.height);
    memset(canvas.pixels + plot_row(canvas, view, view->low) * canvas.width, AXIS, canvas.width);
    memset(canvas.pixels + plot_row(canvas, view, view->high) * canvas.width, AXIS, canvas.width);
    double cells_per_column = (double)(cell_count(grid) - 1) / (double)canvas.width;
    for (size_t x = 0; x < canvas.width; x++) {
        /* Each column spans all the values that fall in it, so no spike is lost. */
        double from = (double)x * cells_per_column,
               to = fmin(from + cells_per_column, (double)(cell_count(grid) - 1));
        long top = plot_row(canvas, view, value_between(grid, view, to)), bottom = top;
        for (size_t cell = (size_t)from; (double)cell <= to; cell++) {
            long row = plot_row(canvas, view, value_between(grid, view, fmax((double)cell, from)));
            top = row < top ? row : top;
            bottom = row > bottom ? row : bottom;
        }
        for (long y = top; y <= bottom + 1; y++)
            canvas.pixels[y * canvas.width + x] = INK;
    }
}

/* Dark blue through green to yellow. Lightness rises all the way, so it also reads in grey. */
static void make_palette(unsigned char palette[COLOURS][3]) {
    enum { STOPS = 5 };
    static const double stops[STOPS][3] = {
        {16, 12, 64}, {36, 76, 148}, {28, 144, 148}, {112, 200, 96}, {252, 240, 120}};
    static const unsigned char fixed[][3] = {{255, 255, 255}, {200, 200, 200}, {36, 76, 148}, {255, 0, 128}};
    for (int i = 0; i < SHADES; i++) {
        double position = (double)i / SHADES * (STOPS - 1);
        size_t stop = (size_t)position;
        for (int c = 0; c < 3; c++)
            palette[i][c] =
                lround(stops[stop][c] + (position - (double)stop) * (stops[stop + 1][c] - stops[stop][c]));
    }
    memcpy(palette[SHADES], fixed, sizeof fixed);
}

/* Frees the pixels. With a palette each is one byte, and otherwise three. */
static struct png encode(struct canvas canvas, const void *palette) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = canvas.width,
                       .height = canvas.height,
                       .format = palette ? PNG_FORMAT_RGB_COLORMAP : PNG_FORMAT_RGB,
                       .flags = palette ? 0 : PNG_IMAGE_FLAG_FAST,
                       .colormap_entries = palette ? COLOURS : 0};
    struct png png = {.size = PNG_IMAGE_PNG_SIZE_MAX(image)};
    png.bytes = allocate(png.size);
    if (!png_image_write_to_memory(&image, png.bytes, &png.size, false, canvas.pixels, 0, palette))
        fail("cannot make the picture: %s", image.message);
    free(canvas.pixels);
    return png;
}

static struct png draw_mesh(const struct grid *grid, const struct view *view,
                            const unsigned char (*palette)[3]) {
    unsigned char *colours = allocate(cell_count(grid));
    for (size_t i = 0; i < cell_count(grid); i++)
        colours[i] = colour_of(view, get_value(grid, view->chemical, i));
    size_t size[2];
    unsigned char *pixels = shade(view->scene, colours, palette, size);
    free(colours);
    return encode((struct canvas){size[0], size[1], pixels}, NULL);
}

struct png draw(const struct grid *grid, const struct view *view) {
    unsigned char palette[COLOURS][3];
    make_palette(palette);
    if (grid->mesh)
        return draw_mesh(grid, view, (const unsigned char(*)[3])palette);
    struct canvas canvas = canvas_for(grid);
    canvas.width *= view->zoom, canvas.height *= view->zoom;
    canvas.pixels = allocate(canvas.width * canvas.height);
    (dimensions_of(grid) == 1 ? paint_plot : paint_plane)(canvas, grid, view);
    return encode(canvas, palette);
}
