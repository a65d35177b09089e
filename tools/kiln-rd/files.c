/* Reading a whole file, and replacing one atomically. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* A link stays a link: what is replaced is the file that it points to. */
static char *destination_of(const char *path) {
    char *real = realpath(path, NULL);
    return real ? real : text_of("%s", path);
}

void check_writable(const char *path) {
    struct stat info;
    char *folder = destination_of(path);
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        fail("cannot write '%s': it is not a regular file", path);
    if (access(dirname(folder), W_OK | X_OK) != 0)
        fail("cannot write '%s': %s", path, strerror(errno));
    free(folder);
}

static char **unfinished;
static size_t unfinished_count;

static void remove_unfinished(void) {
    for (size_t i = 0; i < unfinished_count; i++)
        unlink(unfinished[i]);
}

static mode_t mode_for(const char *path) {
    struct stat info;
    mode_t mask = umask(0);
    umask(mask);
    return stat(path, &info) == 0 ? info.st_mode & 0777 : 0666 & ~mask;
}

struct output_file output_open(const char *path) {
    check_writable(path);
    struct output_file file = {.path = destination_of(path)};
    file.temporary = text_of("%s.XXXXXX", file.path);
    int fd = mkostemp(file.temporary, O_CLOEXEC);
    if (fd < 0 || !(file.stream = fdopen(fd, "wb")))
        fail("cannot write '%s': %s", path, strerror(errno));
    fchmod(fd, mode_for(file.path));
    if (!unfinished)
        atexit(remove_unfinished);
    APPEND(unfinished, unfinished_count, file.temporary);
    return file;
}

void output_commit(struct output_file *file) {
    bool written = fflush(file->stream) == 0 && !ferror(file->stream) && fsync(fileno(file->stream)) == 0;
    if (!written || fclose(file->stream) != 0 || rename(file->temporary, file->path) != 0)
        fail("cannot write '%s': %s", file->path, strerror(errno));
    for (size_t i = 0; i < unfinished_count; i++)
        if (unfinished[i] == file->temporary)
            unfinished[i] = unfinished[--unfinished_count];
    free(file->path);
    free(file->temporary);
}
