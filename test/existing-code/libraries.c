// Unedited libraries give the host's results in kernels, bit for bit: a zlib decoder, a JSON parser, and
// linear algebra. lit.local.cfg says where they come from.
// REQUIRES: stb, jsmn, cglm
// RUN: %kilncc %quick-targets %libraries -w -O2 -ffp-contract=off %s -o %t
// RUN: %on-each-quick %t
#if __has_include(<stb/stb_image.h>) && __has_include(<jsmn.h>) && __has_include(<cglm/cglm.h>)
#include "conformance/same_as_host.h"

/* ---- stb_image inflates what stb_image_write has deflated ---- */

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_ZLIB
#define STBI_SUPPORT_ZLIB
#define STBI_NO_SIMD
#define STBI_NO_FAILURE_STRINGS
#define STBI_MALLOC(size) NULL
#define STBI_REALLOC(pointer, size) NULL
#define STBI_FREE(pointer) ((void)0)
#include <stb/stb_image.h>
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

enum { STREAMS = 5, ROOM = 1024 };

KILN_KERNEL void inflate(char (*out)[ROOM], int *sizes, const char (*in)[ROOM]) {
    size_t i = kiln_global_id(0);
    if (i < STREAMS)
        sizes[i] = stbi_zlib_decode_buffer(out[i], ROOM, in[i], sizes[i]);
}

TEST(inflating) {
    char *text = RANDOM_ARRAY(char, ROOM), *packed = ARRAY(char, STREAMS *ROOM),
         *out = ARRAY(char, STREAMS *ROOM);
    int *sizes = ARRAY(int, STREAMS);
    for (int i = 0; i < ROOM; i++)
        text[i] = "aaab cde"[text[i] & 7];
    for (int i = 0; i < STREAMS; i++) {
        unsigned char *deflated = stbi_zlib_compress((unsigned char *)text, 200 * i + 1, &sizes[i], 8);
        memcpy(packed + i * ROOM, deflated, sizes[i]);
        free(deflated);
    }
    packed[(STREAMS - 1) * ROOM] ^= 1; /* a damaged header */
    LAUNCH(KILN_RANGE(.global = {STREAMS}), inflate, (void *)ON_DEVICE(out), ON_DEVICE(sizes),
           (void *)ON_DEVICE(packed));
    EXPECT_EACH(i, STREAMS, sizes[i], i == STREAMS - 1 ? -1 : 200 * i + 1);
    EXPECT_EACH(i, STREAMS - 1, memcmp(out + i * ROOM, text, sizes[i]), 0);
}

/* ---- jsmn ---- */

#include <jsmn.h>

SAME_AS_HOST(parsing_json) {
    char text[] = "{\"name\": \"k\\u00e9\", \"sizes\": [1, -2.5e3, {\"deep\": null}], \"ok\": true}";
    text[a % sizeof text] = "{}[]\",: x\\"[b % 10];
    jsmn_parser parser;
    jsmntok_t tokens[14] = {0};
    jsmn_init(&parser);
    return fold_bytes(jsmn_parse(&parser, text, strlen(text), tokens, 10 + b % 5), tokens, sizeof tokens);
}

/* ---- cglm, which has SSE code wherever the compiler announces SSE ---- */

#undef __SSE__
#undef __SSE2__
#include <cglm/cglm.h>

SAME_AS_HOST(linear_algebra) {
    vec3 eye = {(int8_t)a + 0.5F, (int8_t)(a >> 8), (int8_t)(a >> 16)}, centre = {0, 1, (uint8_t)b + 200};
    mat4 view, inverse, projection, product;
    vec4 planes[6];
    versor rotation;
    glm_lookat(eye, centre, GLM_YUP, view);
    glm_mat4_inv(view, inverse);
    glm_frustum(-1, 2, -1, 1, 0.5F, 100, projection);
    glm_mat4_mul(projection, view, product);
    glm_frustum_planes(product, planes);
    glm_mat4_quat(inverse, rotation);
    return fold_bytes(fold_bytes(fold_bytes(0, inverse, sizeof inverse), planes, sizeof planes), rotation,
                      sizeof rotation);
}
#endif
