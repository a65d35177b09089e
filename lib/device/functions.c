/* What calls through pointers need; see passes/lower/lower_function_pointers.c. */
#include "device/device.h"
#include <kiln/abi/variables.h>

/* An address that is not in the directory may be a number already. */
uint64_t kiln_number_of_function(const struct kiln_function_row *rows, size_t count, uint64_t address) {
    size_t first = 0;
    for (; count > 1; count -= count / 2)
        first += rows[first + count / 2].address <= address ? count / 2 : 0;
    return rows[first].address == address ? rows[first].number : address;
}

_Noreturn void kiln_fail_call(const char *place, uint64_t address) {
    kiln_fail(place,
              address ? "the pointer that is called leads to no function of its type that kernels can reach"
                      : "the pointer that is called is NULL");
}
