/* What the plugin's C++ entry calls. */
#ifndef KILN_PLUGIN_PLUGIN_H
#define KILN_PLUGIN_PLUGIN_H

#include <stdbool.h>

#include <llvm-c/Core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether the name is one of ours: kiln<ptx>, kiln-check or kiln-address-spaces<spirv>, for example. */
bool kiln_plugin_knows(const char *name);

/* Runs that pass; the empty name is the one for the start of clang's pipeline. Prints its diagnostics and
 * returns the number of errors. */
unsigned kiln_plugin_run(const char *name, LLVMModuleRef module);

#ifdef __cplusplus
}
#endif

#endif
