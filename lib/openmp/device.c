#include "openmp/device.h"

#include <kiln/openmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_DEVICES = 256, DEFAULT_DEVICE = -1 };

int omp_get_default_device(void); /* the host's runtime keeps it, and reads OMP_DEFAULT_DEVICE */

static struct device *devices[MOST_DEVICES];
static int count; /* the first is found without loading every driver, and the rest when they are asked for */
static pthread_once_t first_once = PTHREAD_ONCE_INIT, rest_once = PTHREAD_ONCE_INIT;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

/* ---- Errors ---- */

/* The separator before the last so many. A file's name may hold separators too. */
static const char *before_fields(const char *text, int fields) {
    const char *at = text + strlen(text);
    while (at > text && fields > 0)
        fields -= *--at == ';';
    return at;
}

long place_line(const struct place *place) {
    return place ? strtol(before_fields(place->text, 4) + 1, NULL, 10) : 0;
}

__attribute__((format(printf, 3, 0))) static void report(const struct place *place, const char *kind,
                                                         const char *format, va_list args) {
    long line = place_line(place);
    if (line)
        fprintf(stderr, "%.*s:%ld: %s: ", (int)(before_fields(place->text, 5) - place->text - 1),
                place->text + 1, line, kind);
    else
        fprintf(stderr, "kiln: %s: ", kind);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
}

void warn_at(const struct place *place, const char *format, ...) {
    va_list args;
    va_start(args, format);
    report(place, "warning", format, args);
    va_end(args);
}

void fail_at(const struct place *place, const char *format, ...) {
    static pthread_mutex_t first_only = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first_only);
    fflush(stdout);
    va_list args;
    va_start(args, format);
    report(place, "error", format, args);
    va_end(args);
    /* Exit handlers would wait for OpenMP's other threads, which may be waiting for this one. */
    fflush(NULL);
    _Exit(EXIT_FAILURE);
}

void *allocate_or_fail(size_t items, size_t size) {
    void *memory = calloc(items ? items : 1, size);
    if (!memory)
        fail_at(NULL, "the host has no memory left for OpenMP's tables");
    return memory;
}

/* ---- The list ---- */

static void add_device(const kiln_device_info *info) {
    struct device *device = allocate_or_fail(1, sizeof *device);
    device->info = *info;
    device->is_host = strcmp(info->platform, "host") == 0;
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_lock(&list_lock);
    device->number = count;
    devices[count++] = device;
    pthread_mutex_unlock(&list_lock);
}

static void find_first(void) {
    const char *policy = getenv("OMP_TARGET_OFFLOAD");
    kiln_device_info info;
    if (policy && strcasecmp(policy, "disabled") == 0)
        return;
    if (kiln_device_describe(NULL, &info) != KILN_OK)
        fail_at(NULL, "OpenMP has no device: %s", kiln_last_error());
    add_device(&info);
}

/* Programs share their work among all the devices, so those leave out a renderer, and have each GPU once. */
static bool adds_hardware(const kiln_device_info *info) {
    static const uint8_t unknown[sizeof info->uuid];
    if (!(info->features & KILN_FEATURE_GPU))
        return strcmp(info->platform, "vulkan") != 0;
    for (int i = 0; i < count && memcmp(info->uuid, unknown, sizeof unknown) != 0; i++)
        if (memcmp(info->uuid, devices[i]->info.uuid, sizeof unknown) == 0 &&
            strcmp(info->platform, devices[i]->info.platform) != 0)
            return false;
    return true;
}

static void find_rest(void) {
    const char *platform;
    for (size_t i = 0; devices[0] && (platform = kiln_platform_name(i)); i++)
        for (size_t index = 0, total = kiln_device_count(platform); index < total && count < MOST_DEVICES;
             index++) {
            kiln_device_info info;
            char name[sizeof info.id];
            snprintf(name, sizeof name, "%s:%zu", platform, index);
            if (strcmp(name, devices[0]->info.id) != 0 && kiln_device_suits(name) &&
                kiln_device_describe(name, &info) == KILN_OK && adds_hardware(&info))
                add_device(&info);
        }
}

int device_count(void) {
    pthread_once(&first_once, find_first);
    pthread_once(&rest_once, find_rest);
    return count;
}

bool is_initial_device(int64_t number) {
    pthread_once(&first_once, find_first);
    return number == -1 || (number ? number == device_count() : !devices[0]);
}

struct device *device_acquire(int64_t number, const struct place *place, bool may_fail) {
    if (number == DEFAULT_DEVICE && !may_fail)
        number = omp_get_default_device();
    if (is_initial_device(number) || (!devices[0] && !may_fail))
        return NULL;
    if (number < 0 || (number > 0 && number > device_count())) {
        if (may_fail)
            return NULL;
        fail_at(place, "there is no device %lld: the devices are 0 to %d, and %d is the initial one",
                (long long)number, device_count() - 1, device_count());
    }
    struct device *device = devices[number];
    pthread_mutex_lock(&device->lock);
    if (!device->stream && !(device->stream = kiln_stream_lasting(device->info.id)))
        fail_at(place, "OpenMP cannot use device %d: %s", device->number, kiln_last_error());
    device->place = place;
    device->constructs++;
    return device;
}

kiln_status device_finish(struct device *device) {
    kiln_status status = kiln_stream_wait(device->stream);
    pthread_mutex_unlock(&device->lock);
    return status;
}

void device_release(struct device *device, const char *what) {
    const struct place *place = device->place;
    if (device_finish(device) != KILN_OK)
        fail_at(place, "%s failed on %s: %s", what, device->info.id, kiln_last_error());
}

void devices_visit(void (*visit)(struct device *device, const void *data), const void *data) {
    pthread_mutex_lock(&list_lock);
    int known = count;
    pthread_mutex_unlock(&list_lock);
    for (int i = 0; i < known; i++) {
        pthread_mutex_lock(&devices[i]->lock);
        if (devices[i]->stream)
            visit(devices[i], data);
        pthread_mutex_unlock(&devices[i]->lock);
    }
}

/* ---- What programs call ---- */

KILN_API int omp_get_num_devices(void) {
    return device_count();
}

KILN_API int omp_get_initial_device(void) {
    return device_count();
}

KILN_API int omp_get_device_num(void) {
    return device_count();
}

kiln_stream *kiln_omp_stream(int device_number) {
    struct device *device = device_acquire(device_number, NULL, true);
    if (!device) {
        kiln_set_error(KILN_INVALID_ARGUMENT, "OpenMP's device %d is not one of Kiln's", device_number);
        return NULL;
    }
    pthread_mutex_unlock(&device->lock);
    return device->stream;
}
