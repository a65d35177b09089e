/* An animated PNG, from the chunks of still ones. libpng does not write those itself. */
#include <arpa/inet.h>
#include <string.h>

#include <zlib.h>

#include "picture.h"

enum { SIGNATURE_SIZE = 8, CHUNK_OVERHEAD = 12, FRAMES_PER_SECOND = 25 };

static uint32_t read_number(const unsigned char *bytes) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return ntohl(number);
}

/* The chunk's data is one number, then `size` bytes. */
static void write_chunk(FILE *stream, const char *type, uint32_t number, const void *bytes, size_t size) {
    uint32_t head[3] = {htonl(size + sizeof number), 0, htonl(number)};
    memcpy(&head[1], type, sizeof head[1]);
    uint32_t crc = htonl(crc32(crc32(0, (const Bytef *)&head[1], 8), bytes, size));
    fwrite(head, sizeof head, 1, stream);
    fwrite(bytes, 1, size, stream);
    fwrite(&crc, sizeof crc, 1, stream);
}

static void write_frame_count(struct animation *animation) {
    write_chunk(animation->file.stream, "acTL", animation->frames, &(uint32_t){0},
                4); /* 0 repeats for ever */
}

static void start_frame(struct animation *animation, const unsigned char *width_and_height) {
    if (animation->frames++ == 0) {
        animation->count_position = ftell(animation->file.stream);
        write_frame_count(animation);
    }
    /* Width, height, two offsets, the delay as a fraction, and two ways to combine frames. */
    unsigned char control[22] = {[17] = 1, [19] = FRAMES_PER_SECOND};
    memcpy(control, width_and_height, 8);
    write_chunk(animation->file.stream, "fcTL", animation->sequence++, control, sizeof control);
}

void animation_add(struct animation *animation, struct png frame) {
    bool first = animation->frames == 0, started = false;
    const unsigned char *chunk = frame.bytes + SIGNATURE_SIZE, *header = chunk + 8;
    if (first)
        fwrite(frame.bytes, 1, SIGNATURE_SIZE, animation->file.stream);
    for (; memcmp(chunk + 4, "IEND", 4) != 0; chunk += read_number(chunk) + CHUNK_OVERHEAD) {
        bool is_data = memcmp(chunk + 4, "IDAT", 4) == 0;
        if (is_data && !started)
            start_frame(animation, header);
        started |= is_data;
        if (first)
            fwrite(chunk, 1, read_number(chunk) + CHUNK_OVERHEAD, animation->file.stream);
        else if (is_data)
            write_chunk(animation->file.stream, "fdAT", animation->sequence++, chunk + 8, read_number(chunk));
    }
}

void animation_finish(struct animation *animation) {
    fwrite("\0\0\0\0IEND\xae\x42\x60\x82", 1, CHUNK_OVERHEAD, animation->file.stream);
    fseek(animation->file.stream, animation->count_position, SEEK_SET);
    write_frame_count(animation);
    output_commit(&animation->file);
}
