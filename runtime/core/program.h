/* The kernels that are compiled into the process. */
#ifndef KILN_RUNTIME_PROGRAM_H
#define KILN_RUNTIME_PROGRAM_H

#include "runtime/base/objects.h"

/* Guards the registered stubs and variables. */
extern pthread_rwlock_t stubs_lock;

/* Makes every thread look its kernels up again. */
void programs_invalidate(void);
/* True if each executable and library with kernels passes. None can be unloaded meanwhile. */
typedef bool program_test(const struct kiln_program *program, const void *data);
bool programs_all(program_test *test, const void *data);

#endif
