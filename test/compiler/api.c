// kiln_compile on each device. Other tests look at the cache.
// RUN: rm -rf %t.cache && %kilncc %s -lkiln-compiler -o %t
// RUN: env KILN_CACHE_DIR=%t.cache %on-host %t
// RUN: %if opencl %{ env KILN_CACHE_DIR=%t.cache %on-opencl %t c_text opencl_text %}
// RUN: %if vulkan %{ env KILN_CACHE_DIR=%t.cache %on-vulkan %t c_text opencl_text %}
// RUN: %if cuda %{ env KILN_CACHE_DIR=%t.cache %on-cuda %t c_text opencl_text %}
#include "conformance/harness.h"
#include <kiln/compiler.h>
#include <pthread.h>
#include <signal.h>

#define STORE(value) "#include <kiln/kernel.h>\r\nKILN_KERNEL void store(int *out) { *out = " value "; }\r\n"
#define OPTIONS(...) (&(kiln_compile_options){__VA_ARGS__})

static int stored_by(kiln_module *module) {
    if (!module)
        FAIL("%s", kiln_last_error());
    int *out = ARRAY(int, 1), *argument = ON_DEVICE(out);
    kiln_launch_packed(stream, KILN_RANGE(.global = {1}), kiln_module_kernel(module, "store"), &argument,
                       sizeof argument);
    fetch_arrays(__FILE__, __LINE__);
    kiln_module_destroy(module);
    return *out;
}

TEST(c_text) {
    const char *flags[] = {"-D", "VALUE=sizeof \"a $b\"", NULL};
    for (int turn = 0, cached; turn < 2; turn++) {
        kiln_compile_options options = {.flags = flags, .cached = &cached};
        EXPECT_EQ(stored_by(kiln_compile(device, "\xef\xbb\xbf" STORE("VALUE"), &options)), 5);
        EXPECT_EQ(cached, turn);
    }
}

TEST(opencl_text) {
    const char *source = "kernel void store(global int *out) { *out = clamp(20, 0, 9) + get_global_id(0); }";
    EXPECT_EQ(stored_by(kiln_compile(device, source, OPTIONS(.language = KILN_LANGUAGE_OPENCL))), 9);
}

TEST(calls_into_ir) {
    char text[] = "define i32 @given() {\n  ret i32 3\n}\n";
    kiln_ir ir = {text, strlen(text)};
    const char *source = "int given(void);\n" STORE("given()");
    EXPECT_EQ(stored_by(kiln_compile(device, source, OPTIONS(.ir = &ir, .ir_count = 1))), 3);
    *strstr(text, "3\n") = '4';
    EXPECT_EQ(stored_by(kiln_compile(device, source, OPTIONS(.ir = &ir, .ir_count = 1))), 4);
}

TEST(errors_name_the_place) {
    char *log;
    EXPECT(!kiln_compile(device, STORE("absent"), OPTIONS(.name = "my \"bad\" kérnel.c", .log = &log)));
    EXPECT_EQ(kiln_last_status(), KILN_COMPILE_ERROR);
    EXPECT(strstr(log, "my \"bad\" kérnel.c:2:43: error: use of undeclared identifier 'absent'"));
    EXPECT(strstr(kiln_last_error(), log));
    free(log);

    EXPECT(!kiln_compile(device, "int absent(void);\n" STORE("absent()"), NULL));
    EXPECT(strstr(kiln_last_error(), "source.c:3:") && strstr(kiln_last_error(), "'absent'"));
}

TEST(warnings_are_cached_too) {
    for (int turn = 0; turn < 2; turn++) {
        char *log;
        EXPECT_EQ(stored_by(kiln_compile(device, STORE("2.5"), OPTIONS(.log = &log))), 2);
        EXPECT(log && strstr(log, "source.c:2:43: warning:"));
        free(log);
    }
}

TEST(mistakes) {
    EXPECT(!kiln_compile(NULL, STORE("1"), NULL));
    EXPECT(!kiln_compile(device, NULL, NULL) && strstr(kiln_last_error(), "source is NULL"));
    EXPECT(!kiln_compile(device, "", OPTIONS(.language = 7)) &&
           strstr(kiln_last_error(), "7 is not a language"));
    EXPECT(!kiln_compile(device, "", OPTIONS(.ir_count = 2)) && strstr(kiln_last_error(), "IR 0 of 2"));
    EXPECT(!kiln_compile(device, "", OPTIONS(.flags = (const char *[]){"--no-such-flag", NULL})));
    EXPECT(strstr(kiln_last_error(), "--no-such-flag"));
}

TEST(children_are_not_waited_for) {
    signal(SIGCHLD, SIG_IGN);
    kiln_module *module = kiln_compile(device, STORE("8"), NULL);
    signal(SIGCHLD, SIG_DFL);
    EXPECT_EQ(stored_by(module), 8);
}

static void *compile(void *source) {
    return kiln_compile(device, source, NULL);
}

TEST(threads) {
    char *sources[] = {STORE("10"), STORE("11"), STORE("10"), STORE("11")};
    pthread_t threads[COUNT(sources)];
    for (size_t i = 0; i < COUNT(sources); i++)
        EXPECT(pthread_create(&threads[i], NULL, compile, sources[i]) == 0);
    for (size_t i = 0; i < COUNT(sources); i++) {
        void *module;
        pthread_join(threads[i], &module);
        EXPECT_EQ(stored_by(module), 10 + i % 2);
    }
}
