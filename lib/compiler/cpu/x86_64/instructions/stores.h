/* What the host's device library needs of the CPU. It includes this as "instructions/stores.h". */
#ifndef KILN_CPU_X86_64_INSTRUCTIONS_STORES_H
#define KILN_CPU_X86_64_INSTRUCTIONS_STORES_H

/* Streaming stores are not ordered by anything else. */
#define KILN_FINISH_STREAMING_STORES() __builtin_ia32_sfence()

#endif
