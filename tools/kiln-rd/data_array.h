/* Reading the data of a VTK file. */
#ifndef KILN_RD_DATA_ARRAY_H
#define KILN_RD_DATA_ARRAY_H

#include "pattern.h"

/* vtk_file.c */
struct vtk_file {
    struct mapping whole;
    struct mapping appended; /* what follows AppendedData's underscore */
    xmlNode *root;
};
/* Its data can be read until `whole` is unmapped. */
struct vtk_file open_vtk_file(const char *path);
/* The root of XML that is held in memory. */
xmlNode *parse_xml_text(const char *name, const char *xml);

/* data_array.c */
/* Fails, here or later, unless the array has `count` values. `needer` names what needs so many. */
struct array_reader *open_array(const struct vtk_file *file, xmlNode *array, size_t count,
                                const char *needer);
/* Of an array whose length nothing else gives. */
size_t count_values(const struct vtk_file *file, const xmlNode *array);
double read_value(struct array_reader *reader);
void close_array(struct array_reader *reader);
xmlNode *array_named(xmlNode *parent, const char *name); /* or NULL */

/* read_chemicals.c: `data` is a piece's PointData or CellData. */
/* Sets the grid's number of chemicals and its precision. */
void find_chemicals(struct grid *grid, xmlNode *data);
/* A piece's place in the grid. */
struct box {
    size_t start[3], size[3];
};
void read_chemicals(const struct vtk_file *file, struct grid *grid, xmlNode *data, struct box box,
                    const char *needer);

/* read_image.c: gives the pattern its grid. */
void read_image(const struct vtk_file *file, struct pattern *pattern);

/* read_mesh.c */
struct mesh *read_mesh(const struct vtk_file *file);
/* Gives the grid the file's mesh and its values. */
void read_mesh_with_values(const struct vtk_file *file, struct grid *grid);

#endif
