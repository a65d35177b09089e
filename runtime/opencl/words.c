/* Writing SPIR-V. */
#include "runtime/opencl/image.h"

#include <stdlib.h>

void words_append(struct words *words, const void *from, size_t count) {
    if (words->status != KILN_OK || count == 0)
        return;
    if (count > words->room - words->count) {
        size_t room = larger(2 * (words->count + count), 1024);
        uint32_t *grown = realloc(words->at, room * sizeof *grown);
        if (!grown) {
            words->status = fail_no_memory("a module's SPIR-V");
            return;
        }
        words->at = grown;
        words->room = room;
    }
    memcpy(words->at + words->count, from, count * sizeof *words->at);
    words->count += count;
}

void words_put(struct words *words, unsigned opcode, const uint32_t *operands, size_t count) {
    words_append(words, &(uint32_t){(count + 1) << 16 | opcode}, 1);
    words_append(words, operands, count);
}
