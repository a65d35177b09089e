/* compile-kernels FILE
 * Has a driver without a card compile each kernel of a program, bundle or bare module.
 * A driver compiles for a launch, so they are launched, with zeros for arguments. */
#include "support/elf.h"
#include "support/system.h"

#include <err.h>
#include <kiln/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static kiln_module *load(kiln_device *device, const char *path) {
    struct kiln_arena arena = {0};
    struct kiln_text file = {0};
    if (!kiln_read_file(&arena, path, &file))
        err(1, "%s", path);
    const Elf64_Shdr *bundle =
        kiln_is_elf(file) && kiln_elf_is_whole(file) ? kiln_elf_find_section(file, ".kiln.bundle") : NULL;
    kiln_module *module = bundle ? kiln_module_load(device, file.at + bundle->sh_offset, bundle->sh_size)
                                 : kiln_module_load(device, file.at, file.len);
    kiln_arena_free(&arena);
    return module;
}

/* The usual launch, and one with an offset, which gets the most general code if the kernel takes one. */
static kiln_status launch(kiln_device *device, kiln_kernel *kernel) {
    kiln_kernel_info info = kiln_kernel_get_info(kernel);
    char args[info.args_size + 1];
    memset(args, 0, sizeof args);
    for (size_t i = 0; i < info.param_count; i++) {
        kiln_param_info param = kiln_kernel_param(kernel, i);
        if (param.kind == KILN_ARG_LOCAL)
            args[param.offset] = 64; /* bytes */
    }
    kiln_range range = {.global = {64}, .local = {64}};
    if (info.required_size[0]) {
        memcpy(range.global, info.required_size, sizeof range.global);
        memcpy(range.local, info.required_size, sizeof range.local);
    }
    kiln_stream *stream = kiln_stream_create(device);
    for (; range.offset[0] < 2; range.offset[0]++)
        kiln_launch_packed(stream, range, kernel, args, info.args_size);
    kiln_status status = kiln_stream_wait(stream);
    kiln_stream_destroy(stream);
    return status != KILN_OK && strstr(kiln_last_error(), "takes no offset") ? KILN_OK : status;
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "usage: compile-kernels FILE");
    const char *preloaded = getenv("LD_PRELOAD");
    if (!preloaded || !strstr(preloaded, "noop_drm_shim"))
        errx(2, "the kernels would run; use a stand-in without a card, as in 'tools/dev on radv'");
    kiln_device *device = kiln_device_open("vulkan");
    /* The shim has little memory, whatever the driver says. */
    if (device)
        kiln_device_set_limits(device, 1 << 20, 4096);
    kiln_module *module = device ? load(device, argv[1]) : NULL;
    if (!module)
        errx(1, "%s", kiln_last_error());

    /* Of the stand-ins, those that have double have every other feature too. */
    bool must_take_all = kiln_device_get_info(device).features & KILN_FEATURE_DOUBLE;
    int status = 0;
    const char *name;
    for (size_t i = 0; (name = kiln_module_kernel_name(module, i)); i++) {
        /* If the driver crashes, the last name tells on which kernel. */
        puts(name);
        fflush(stdout);
        kiln_kernel *kernel = kiln_module_kernel(module, name);
        kiln_status outcome = kernel ? launch(device, kernel) : kiln_last_status();
        if (outcome != KILN_OK)
            warnx("%s: %s", name, kiln_last_error());
        status |= outcome != KILN_OK && (outcome != KILN_UNSUPPORTED || must_take_all);
    }
    kiln_device_close(device);
    return status;
}
