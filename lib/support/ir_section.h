/* The section in which an object keeps its IR for the link that makes device code. It is not loaded, and
 * linkers join it end to end, so it is a sequence of a header and bitcode padded to eight bytes. */
#ifndef KILN_SUPPORT_IR_SECTION_H
#define KILN_SUPPORT_IR_SECTION_H

#include <stdint.h>

#define KILN_IR_SECTION ".kiln.ir"
#define KILN_IR_MAGIC "KILNUNIT"
enum { KILN_IR_VERSION = 1, KILN_IR_ALIGN = 8 };

struct kiln_ir_header {
    char magic[8];
    uint32_t version;
    uint32_t kernel_count;
    uint64_t size; /* of the bitcode, without padding */
};

#endif
