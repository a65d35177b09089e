/* What the processor is, and which of the compiled levels it can run. */
#ifndef KILN_RUNTIME_HOST_CPU_H
#define KILN_RUNTIME_HOST_CPU_H

#include <kiln/abi/host.h>

#include <kiln/runtime.h>

/* The best level that the processor and the system support, capped by $KILN_HOST_ISA. */
kiln_status cpu_level(enum kiln_host_level *level);
const char *cpu_level_name(enum kiln_host_level level);
void cpu_name(char *name, size_t size);

#endif
