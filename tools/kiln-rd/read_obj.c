/* Wavefront OBJ: its points and faces. Normals, textures, groups and the rest play no part. */
#include <stdlib.h>

#include "mesh.h"
#include "words.h"

/* A face may name a point that comes later, so the highest is checked at the end. */
struct highest {
    long number;
    size_t line;
};

static void read_point(struct mesh *mesh, struct words *words) {
    struct point point;
    for (int d = 0; d < 3; d++) {
        if (!next_word(words))
            fail_in_line(words, "a point needs 3 coordinates, and this has %d", d);
        point.at[d] = word_as_number(words);
    }
    check_in_line(words, add_point(mesh, point));
}

/* A corner is POINT, POINT/TEXTURE or POINT/TEXTURE/NORMAL. Points count from 1, or back from -1. */
static void read_face(struct mesh *mesh, struct words *words, struct highest *highest) {
    while (next_word(words)) {
        char *end;
        long number = strtol(words->word, &end, 10);
        if (end == words->word || (*end && *end != '/'))
            fail_in_line(words, "\"%s\" is not the number of a point", words->word);
        if (number == 0 || number < -(long)mesh->point_count)
            fail_in_line(words, "the point index %ld is out of range; points count from 1, or back from -1",
                         number);
        if (number > highest->number)
            *highest = (struct highest){number, words->line};
        check_in_line(words, add_corner(mesh, number > 0 ? number - 1 : (long)mesh->point_count + number));
    }
    check_in_line(words, end_polygon(mesh));
}

void read_obj(struct mesh *mesh, struct mapping file) {
    struct words words = open_words(mesh->path, file);
    struct highest highest = {0};
    do {
        const char *keyword = next_word(&words);
        if (is(keyword, "v"))
            read_point(mesh, &words);
        else if (is(keyword, "f"))
            read_face(mesh, &words, &highest);
    } while (next_line(&words));
    words.line = highest.line;
    if (highest.number > (long)mesh->point_count)
        fail_in_line(&words, "the point index %ld is out of range: there are %zu points", highest.number,
                     mesh->point_count);
}
