/* What the compiler leaves in an executable or shared library. */
#ifndef KILN_ABI_PROGRAM_H
#define KILN_ABI_PROGRAM_H

#include <kiln/abi/followed.h>
#include <kiln/abi/host.h>
#include <kiln/abi/variables.h>

enum { KILN_PROGRAM_VERSION = 4, KILN_UNIT_VERSION = 1 };

/* Made at link time, once for each executable or shared library, as a hidden symbol. */
#define KILN_PROGRAM_SYMBOL "kiln_program_linked_by_kilncc"
struct kiln_program {
    uint64_t version;
    const void *bundle;
    uint64_t bundle_size;
    const struct kiln_host_code *host; /* stands in for a KILN_RECORD_HOST; NULL without the host target */
    struct kiln_variable_table table;  /* not in version 1 */
    const struct kiln_followed_runs *followed; /* for each kernel, or NULL; from version 3 */
};

/* On the host, a kernel's body is replaced by a call to kiln_stub_launch. */
struct kiln_stub {
    void (*function)(void);
    const char *id;
};

/* Only kilncc's links define this, so any other linker shows the user its name. */
#define KILN_LINK_HINT_SYMBOL "Kiln: link kernels with kilncc. For CMake or make with C++, set CXX=kilncc++"

/* One for each object that defines kernels. Its constructor and destructor announce it. */
struct kiln_unit {
    uint64_t version; /* KILN_UNIT_VERSION */
    const struct kiln_program *program;
    const struct kiln_stub *stubs;
    uint64_t stub_count;
};

void kiln_register_unit(const struct kiln_unit *unit);
void kiln_unregister_unit(const struct kiln_unit *unit);

/* One for each device variable that the host may write. Its kernel has the variable's symbol after this
 * prefix, and takes (char *buffer, size_t offset, size_t bytes, size_t writing). In PTX that kernel does
 * nothing. */
#define KILN_ACCESS_PREFIX "kiln_access_"
struct kiln_variable {
    const void *address; /* of the host's copy */
    uint64_t size;
    void (*kernel)(void);
};

void kiln_register_variable(const struct kiln_variable *variable);
void kiln_unregister_variable(const struct kiln_variable *variable);

/* Completes the innermost kiln_launch of this thread. args[i] points to the value of C parameter i. */
void kiln_stub_launch(const struct kiln_stub *stub, void *const *args);

#endif
