/* The disk cache: a folder with one file for each key. An entry is written under another name and then
 * renamed, and holds its whole key and a checksum, so readers need no lock and a killed writer does no harm.
 * Entries hold code that we run, so the folder must be one that no other user can write to. */
#include "jit/request.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <kiln/abi/bundle.h>

/* The layout's version is in the folder's name. */
#define CACHE_FOLDER "modules-v1"
enum { DEFAULT_LIMIT = 256 << 20, DISK_BLOCK = 4096 };

enum part { PART_KEY, PART_FILES, PART_LOG, PART_BUNDLE, PARTS };

/* The parts follow. */
struct entry_header {
    uint64_t checksum; /* of the rest of the file */
    uint64_t files_hash;
    uint64_t sizes[PARTS];
};

struct file {
    const char *name;
    struct timespec used;
    uint64_t size;
};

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

static char *folder_path(struct kiln_arena *arena) {
    const char *base;
    if ((base = variable("KILN_CACHE_DIR")))
        return kiln_format(arena, "%s/" CACHE_FOLDER, base);
    if ((base = variable("XDG_CACHE_HOME")) && base[0] == '/')
        return kiln_format(arena, "%s/kiln/" CACHE_FOLDER, base);
    if ((base = variable("HOME")))
        return kiln_format(arena, "%s/.cache/kiln/" CACHE_FOLDER, base);
    return NULL;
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

kiln_status kiln_cache_open(struct kiln_request *request) {
    kiln_status status = read_limit(&request->cache_limit);
    char *path = folder_path(request->arena);
    if (status != KILN_OK || !path || request->cache_limit == 0)
        return status;
    make_folders(path);
    struct stat info;
    request->cache = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (request->cache >= 0 && (fstat(request->cache, &info) != 0 || !is_private(&info))) {
        close(request->cache);
        request->cache = -1;
    }
    return KILN_OK;
}

static const char *entry_name(struct kiln_arena *arena, struct kiln_text key) {
    return kiln_format(arena, "%016" PRIx64, kiln_checksum(key.at, key.len));
}

static uint64_t entry_checksum(struct kiln_text entry) {
    return kiln_checksum(entry.at + sizeof(uint64_t), entry.len - sizeof(uint64_t));
}

static bool read_entry(struct kiln_request *request, const char *name, struct kiln_text *entry) {
    struct stat info;
    if (fstatat(request->cache, name, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(info.st_mode) ||
        !is_private(&info) || (size_t)info.st_size < sizeof(struct entry_header))
        return false;
    *entry =
        (struct kiln_text){.at = kiln_arena_alloc(request->arena, info.st_size + 1), .len = info.st_size};
    int file = openat(request->cache, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool whole = TEMP_FAILURE_RETRY(read(file, entry->at, entry->len)) == info.st_size;
    futimens(file, NULL); /* so that it is evicted last */
    close(file);
    return whole && ((struct entry_header *)entry->at)->checksum == entry_checksum(*entry);
}

bool kiln_cache_find(struct kiln_request *request, struct kiln_text key, struct kiln_result *result) {
    struct kiln_text entry, parts[PARTS];
    if (request->cache < 0 || !read_entry(request, entry_name(request->arena, key), &entry))
        return false;
    const struct entry_header *header = (const struct entry_header *)entry.at;
    size_t at = sizeof *header;
    for (enum part part = 0; part < PARTS; at += header->sizes[part++]) {
        if (header->sizes[part] > entry.len - at)
            return false;
        parts[part] = (struct kiln_text){.at = entry.at + at, .len = header->sizes[part]};
    }
    struct kiln_text files = parts[PART_FILES];
    if (parts[PART_KEY].len != key.len || memcmp(parts[PART_KEY].at, key.at, key.len) != 0 ||
        (files.len && files.at[files.len - 1]) || kiln_hash_files(request, files) != header->files_hash)
        return false;
    *result = (struct kiln_result){parts[PART_BUNDLE], parts[PART_LOG], files, header->files_hash};
    return true;
}

static int by_last_use(const void *left, const void *right) {
    const struct timespec *a = &((const struct file *)left)->used, *b = &((const struct file *)right)->used;
    return a->tv_sec != b->tv_sec ? (a->tv_sec > b->tv_sec) - (a->tv_sec < b->tv_sec)
                                  : (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

/* Removes the files that were used longest ago. What a killed writer left behind goes the same way. */
static void evict(struct kiln_request *request) {
    struct KILN_LIST(struct file) files = {0};
    uint64_t total = 0;
    _Alignas(struct dirent64) char records[8192];
    /* Unlike readdir, this holds nothing that running out of memory would leak. */
    for (ssize_t size; (size = getdents64(request->cache, records, sizeof records)) > 0;) {
        for (ssize_t at = 0; at < size; at += ((struct dirent64 *)(records + at))->d_reclen) {
            const char *name = records + at + offsetof(struct dirent64, d_name);
            struct stat info;
            if (fstatat(request->cache, name, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(info.st_mode))
                continue;
            struct file file = {kiln_format(request->arena, "%s", name), info.st_mtim,
                                kiln_round_up(info.st_size + !info.st_size, DISK_BLOCK)};
            kiln_push(request->arena, &files, file);
            total += file.size;
        }
    }
    if (total <= request->cache_limit)
        return;
    qsort(files.at, files.len, sizeof *files.at, by_last_use);
    for (size_t i = 0; i < files.len && total > request->cache_limit; total -= files.at[i++].size)
        unlinkat(request->cache, files.at[i].name, 0);
}

static bool write_entry(struct kiln_request *request, const char *name, struct kiln_text entry) {
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) != sizeof unique)
        return false;
    const char *draft = kiln_format(request->arena, "%s.%016" PRIx64, name, unique);
    int file = openat(request->cache, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    bool whole = TEMP_FAILURE_RETRY(write(file, entry.at, entry.len)) == (ssize_t)entry.len;
    if (close(file) == 0 && whole && renameat(request->cache, draft, request->cache, name) == 0)
        return true;
    unlinkat(request->cache, draft, 0);
    return false;
}

void kiln_cache_store(struct kiln_request *request, struct kiln_text key, const struct kiln_result *result) {
    if (request->cache < 0)
        return;
    const struct kiln_text parts[PARTS] = {key, result->files, result->log, result->bundle};
    struct entry_header header = {.files_hash = result->files_hash};
    struct kiln_text entry = {0};
    kiln_append(request->arena, &entry, &header, sizeof header);
    for (enum part part = 0; part < PARTS; part++) {
        header.sizes[part] = parts[part].len;
        kiln_append(request->arena, &entry, parts[part].len ? parts[part].at : "", parts[part].len);
    }
    memcpy(entry.at, &header, sizeof header);
    ((struct entry_header *)entry.at)->checksum = entry_checksum(entry);
    /* An entry that cannot stay must not push the others out. */
    if (kiln_round_up(entry.len, DISK_BLOCK) <= request->cache_limit &&
        write_entry(request, entry_name(request->arena, key), entry))
        evict(request);
}
