#include "support/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fits(int length) {
    if (length >= PATH_MAX)
        errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

static bool discard(const struct kiln_replacement *file) {
    int error = errno;
    if (*file->draft)
        unlink(file->draft);
    errno = error;
    return false;
}

/* Unlike mkstemp, this leaves a new file's permissions to the umask. */
static bool open_draft(struct kiln_replacement *file, const struct stat *old) {
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) != sizeof unique ||
        !fits(snprintf(file->draft, PATH_MAX, "%.*s.kiln-%016" PRIx64,
                       (int)(basename(file->path) - file->path), file->path, unique)))
        return false;
    int fd = open(file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (fd < 0)
        return false;
    if (old) {
        /* Only root can give a file away, but anyone can keep a group that they are in. */
        if (fchown(fd, old->st_uid, old->st_gid) != 0)
            (void)!fchown(fd, -1, old->st_gid);
        fchmod(fd, old->st_mode & 0777);
    }
    if ((file->stream = fdopen(fd, "wb")))
        return true;
    close(fd);
    return discard(file);
}

bool kiln_begin_replacing(struct kiln_replacement *file, const char *path) {
    struct stat old;
    *file->draft = '\0';
    if (lstat(path, &old) != 0)
        return errno == ENOENT && fits(snprintf(file->path, PATH_MAX, "%s", path)) && open_draft(file, NULL);
    if (realpath(path, file->path) && stat(file->path, &old) == 0 && S_ISREG(old.st_mode))
        return access(file->path, W_OK) == 0 && open_draft(file, &old);
    return (file->stream = fopen(path, "wbe"));
}

bool kiln_finish_replacing(struct kiln_replacement *file) {
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    if (written && *file->draft && access(file->path, F_OK) == 0)
        written = fsync(fileno(file->stream)) == 0;
    written &= fclose(file->stream) == 0;
    return (written && (!*file->draft || rename(file->draft, file->path) == 0)) || discard(file);
}
