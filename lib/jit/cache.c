/* The compiled modules in the disk cache: one file for each key, which holds the whole key. */
#include "jit/request.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <kiln/abi/bundle.h>
#include <kiln/abi/cache.h>

/* The layout's version is in the folder's name. */
#define CACHE_FOLDER "modules-v1"
enum { DISK_BLOCK = 4096 };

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

kiln_status kiln_cache_open(struct kiln_request *request) {
    return kiln_cache_folder(CACHE_FOLDER, &request->cache, &request->cache_limit);
}

static const char *entry_name(struct kiln_arena *arena, struct kiln_text key) {
    return kiln_format(arena, "%016" PRIx64, kiln_checksum(key.at, key.len));
}

static bool read_entry(struct kiln_request *request, const char *name, struct kiln_text *entry) {
    size_t size = kiln_cache_size(request->cache, name);
    *entry = (struct kiln_text){.at = kiln_arena_alloc(request->arena, size + 1), .len = size};
    return size >= sizeof(struct entry_header) && kiln_cache_read(request->cache, name, entry->at, size);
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
    /* An entry that cannot stay must not push the others out. */
    if (kiln_round_up(entry.len, DISK_BLOCK) <= request->cache_limit &&
        kiln_cache_write(request->cache, entry_name(request->arena, key), entry.at, entry.len))
        evict(request);
}
