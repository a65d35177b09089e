/* Modules. $BUNDLE names kernels.c as a bundle, and $IMAGE, if set, as a bare image for this device. */
#include "checks.h"
#include <kiln/abi/bundle.h>

struct combine_args {
    char small;
    struct mixed m;
    bool flag;
    short last;
};

static char *read_whole(const char *path, size_t *size) {
    enum { ROOM = 1 << 20 };
    char *bytes = ARRAY(char, ROOM);
    FILE *file = fopen(path, "rb");
    EXPECT(file);
    *size = fread(bytes, 1, ROOM, file);
    fclose(file);
    EXPECT(*size < ROOM);
    return bytes;
}

static void expect_module_works(kiln_module *module) {
    int *data = zeros(stream, 1), amount = 50000;
    kiln_kernel *by_struct = kiln_module_kernel(module, "combine"),
                *by_list = kiln_module_kernel(module, "add");
    struct combine_args args = {1, {20, 300, data}, false, 4000};
    kiln_arg list[] = {{&data, sizeof data}, {&amount, sizeof amount}, {&(size_t){1}, sizeof(size_t)}};
    kiln_launch_packed(stream, LINE(1), by_struct, &args, sizeof args);
    kiln_launch_args(stream, LINE(1), by_list, list, COUNT(list));
    kiln_launch_packed(stream, LINE(1), kiln_module_kernel(module, "nothing"), NULL, 0);
    EXPECT_EQ(read_int(stream, data), 54321);
    EXPECT(kiln_module_kernel(module, "add") == by_list);
    EXPECT_EQ(kiln_kernel_get_info(kiln_module_kernel(module, "shape_required")).required_size[2], 2);
    EXPECT_EQ(kiln_kernel_get_info(kiln_module_kernel(module, "shape")).required_size[0], 0);
    EXPECT_NULL(kiln_module_kernel(module, "sub"), KILN_NOT_FOUND, "no kernel named 'sub'");

    if (kiln_kernel_get_info(by_list).has_signature) {
        EXPECT_STUCK(kiln_launch_packed(stream, LINE(1), by_struct, &args, 32), KILN_INVALID_ARGUMENT,
                     "32 were given");
        EXPECT_STUCK(kiln_launch_packed(stream, LINE(1), by_list, &args, 28), KILN_INVALID_ARGUMENT,
                     "take 24 bytes");
        EXPECT_STUCK(kiln_launch_args(stream, LINE(1), by_list, list, 2), KILN_INVALID_ARGUMENT,
                     "3 parameters, and 2");
        list[2].size = 4;
        EXPECT_STUCK(kiln_launch_args(stream, LINE(1), by_list, list, 3), KILN_INVALID_ARGUMENT,
                     "argument 3 has 4 bytes");
        list[2].size = sizeof(size_t);
    }
    kiln_launch_args(stream, LINE(1), by_list, list, COUNT(list));
    kiln_module_destroy(module);
    EXPECT_EQ(read_int(stream, data), 104321);
}

TEST(bundles) {
    size_t size;
    char *bytes = read_whole(getenv("BUNDLE"), &size);
    uint64_t before = kiln_device_stats(device).compilations;
    kiln_module *module = kiln_module_load(device, memmove(bytes + 1, bytes, size), size);
    memset(bytes, 0, size);
    EXPECT_EQ(kiln_device_stats(device).compilations - before, 1);
    EXPECT(strcmp(kiln_module_kernel_name(module, 1), "add") == 0 && !kiln_module_kernel_name(module, 99));
    expect_module_works(module);
    EXPECT_NULL(kiln_module_load_file(device, "/no/such file"), KILN_NOT_FOUND, "'/no/such file'");
    EXPECT_NULL(kiln_module_load_file(device, "/"), KILN_INVALID_ARGUMENT, "directory");
}

TEST(packed_arguments_leave_out_the_log) {
    struct {
        int *data;
        int factor;
    } args = {zeros(stream, 1), 3};
    kiln_variable_write(stream, &bonus, &(int){5}, sizeof bonus);
    kiln_launch_packed(stream, LINE(1), kiln_kernel_of(device, add_bonus), &args, sizeof args);
    EXPECT_EQ(read_int(stream, args.data), 15);
}

TEST(bare_images) {
    if (getenv("IMAGE"))
        expect_module_works(kiln_module_load_file(device, getenv("IMAGE")));
    static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\nnonsense\n";
    EXPECT_NULL(kiln_module_load(device, ptx, strlen(ptx)),
                is_on("cuda") ? KILN_COMPILE_ERROR : KILN_UNSUPPORTED, "PTX");
    EXPECT_NULL(kiln_module_load(device, "int x;", 6), KILN_BAD_IMAGE, "6 bytes are not a Kiln bundle");
    EXPECT_NULL(kiln_module_load(device, "\x03\x02\x23\x07", 4), KILN_BAD_IMAGE, "truncated");
}

TEST(damaged_bundles) {
    size_t size;
    char *bytes = read_whole(getenv("BUNDLE"), &size);
    struct kiln_bundle_header *header = (struct kiln_bundle_header *)bytes;
    EXPECT_NULL(kiln_module_load(device, bytes, size - 1), KILN_BAD_IMAGE, "truncated");
    EXPECT_NULL(kiln_module_load(device, bytes, 12), KILN_BAD_IMAGE, "only 12 bytes");
    bytes[size / 2] ^= 1;
    EXPECT_NULL(kiln_module_load(device, bytes, size), KILN_BAD_IMAGE, "checksum");
    bytes[size / 2] ^= 1;
    header->record_count--;
    EXPECT_NULL(kiln_module_load(device, bytes, size), KILN_BAD_IMAGE, "bytes follow");
    header->record_count += 2;
    EXPECT_NULL(kiln_module_load(device, bytes, size), KILN_BAD_IMAGE, "ends after");
    header->version = 3;
    EXPECT_NULL(kiln_module_load(device, bytes, size), KILN_BAD_IMAGE, "has version 3");
}
