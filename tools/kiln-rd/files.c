/* Reading a whole file, and replacing one atomically. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/replace.h"
#include "util.h"

struct mapping map_file(const char *path) {
    struct stat info;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &info) != 0)
        fail("cannot read '%s': %s", path, strerror(errno));
    if (!S_ISREG(info.st_mode) || info.st_size == 0)
        fail("'%s' is %s", path, S_ISREG(info.st_mode) ? "empty" : "not a regular file");
    void *bytes = mmap(NULL, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        fail("cannot read '%s': %s", path, strerror(errno));
    close(fd);
    return (struct mapping){bytes, info.st_size};
}

void unmap_file(struct mapping mapping) {
    munmap((void *)mapping.bytes, mapping.size);
}

void check_writable(const char *path) {
    struct stat info;
    char *real = realpath(path, NULL), *folder = real ? real : text_of("%s", path);
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        fail("cannot write '%s': it is not a regular file", path);
    if ((real && access(real, W_OK) != 0) || access(dirname(folder), W_OK | X_OK) != 0)
        fail("cannot write '%s': %s", path, strerror(errno));
    free(folder);
}

static struct kiln_replacement **unfinished;
static size_t unfinished_count;

static void remove_unfinished(void) {
    for (size_t i = 0; i < unfinished_count; i++)
        unlink(unfinished[i]->draft);
}

struct output_file output_open(const char *path) {
    check_writable(path);
    struct kiln_replacement *replacement = allocate(sizeof *replacement);
    if (!kiln_begin_replacing(replacement, path))
        fail("cannot write '%s': %s", path, strerror(errno));
    if (!unfinished)
        atexit(remove_unfinished);
    APPEND(unfinished, unfinished_count, replacement);
    return (struct output_file){replacement->stream, replacement};
}

void output_commit(struct output_file *file) {
    if (!kiln_finish_replacing(file->replacement))
        fail("cannot write '%s': %s", file->replacement->path, strerror(errno));
    for (size_t i = 0; i < unfinished_count; i++)
        if (unfinished[i] == file->replacement)
            unfinished[i] = unfinished[--unfinished_count];
    free(file->replacement);
}
