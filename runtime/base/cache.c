#include <kiln/abi/cache.h>

#include "runtime/base/error.h"
#include <kiln/abi/bundle.h>

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_LIMIT = 256 << 20 };

static const char *variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static kiln_status read_limit(uint64_t *limit) {
    static const char units[] = "KMG";
    const char *text = variable("KILN_CACHE_SIZE");
    *limit = DEFAULT_LIMIT;
    if (!text)
        return KILN_OK;
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    const char *unit = *end && !end[1] ? strchr(units, *end) : NULL;
    if (!isdigit((unsigned char)*text) || (*end && !unit))
        return kiln_set_error(KILN_INVALID_ARGUMENT,
                              "KILN_CACHE_SIZE is '%s', not a size such as 500M, 2G, or 0 for no cache",
                              text);
    unsigned shift = unit ? 10 * (unit - units + 1) : 0;
    *limit = number > UINT64_MAX >> shift ? UINT64_MAX : number << shift;
    return KILN_OK;
}

static bool find_path(const char *name, char path[PATH_MAX]) {
    const char *base, *within;
    if ((base = variable("KILN_CACHE_DIR")))
        within = "";
    else if ((base = variable("XDG_CACHE_HOME")) && base[0] == '/')
        within = "/kiln";
    else if ((base = variable("HOME")))
        within = "/.cache/kiln";
    else
        return false;
    return snprintf(path, PATH_MAX, "%s%s/%s", base, within, name) < PATH_MAX;
}

static void make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

static bool is_private(const struct stat *info) {
    return (info->st_uid == geteuid() || info->st_uid == 0) && !(info->st_mode & (S_IWGRP | S_IWOTH));
}

kiln_status kiln_cache_folder(const char *name, int *folder, uint64_t *limit) {
    char path[PATH_MAX];
    *folder = -1;
    TRY(read_limit(limit));
    if (*limit == 0 || !find_path(name, path))
        return KILN_OK;
    make_folders(path);
    struct stat info;
    *folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*folder >= 0 && (fstat(*folder, &info) != 0 || !is_private(&info))) {
        close(*folder);
        *folder = -1;
    }
    return KILN_OK;
}

static uint64_t checksum_of(const uint64_t *contents, size_t size) {
    return kiln_checksum(contents + 1, size - sizeof *contents);
}

size_t kiln_cache_size(int folder, const char *name) {
    struct stat info;
    bool is_trusted =
        fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(info.st_mode) && is_private(&info);
    return is_trusted ? (size_t)info.st_size : 0;
}

int kiln_cache_read(int folder, const char *name, void *bytes, size_t size) {
    const uint64_t *contents = bytes;
    int file = size >= sizeof *contents ? openat(folder, name, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    bool whole = TEMP_FAILURE_RETRY(read(file, bytes, size)) == (ssize_t)size;
    futimens(file, NULL); /* so that it is evicted last */
    close(file);
    return whole && *contents == checksum_of(contents, size);
}

int kiln_cache_write(int folder, const char *name, void *bytes, size_t size) {
    uint64_t unique, *contents = bytes;
    char draft[NAME_MAX + 1];
    if (getrandom(&unique, sizeof unique, 0) != sizeof unique)
        return false;
    snprintf(draft, sizeof draft, "%s.%016" PRIx64, name, unique);
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    *contents = checksum_of(contents, size);
    bool whole = TEMP_FAILURE_RETRY(write(file, bytes, size)) == (ssize_t)size;
    if (close(file) == 0 && whole && renameat(folder, draft, folder, name) == 0)
        return true;
    unlinkat(folder, draft, 0);
    return false;
}
