/* Loops that need every register are whole functions in assembly, so that no compiler flag can
 * take one away. They follow the procedure call standard. */
#ifndef ISN_KERNELS_CORTEX_M_NAKED_H
#define ISN_KERNELS_CORTEX_M_NAKED_H

#include "kernels/micro/target.h"

/* GCC would put a stack protector's prologue even into these, over their arguments. */
#if defined(__clang__) || __GNUC__ >= 11
#define ISN_UNPROTECTED no_stack_protector
#else
#define ISN_UNPROTECTED optimize("no-stack-protector")
#endif

#define ISN_NAKED                                                                                  \
    static __attribute__((naked, noinline, unused, aligned(4), no_instrument_function,             \
                          ISN_UNPROTECTED))
#define ISN_ARGUMENT __attribute__((unused))

/* The assembly has these numbers in its offsets. */
typedef char isn_tile_is_4_by_32[ISN_TILE == 4 && ISN_CHUNK == 32 ? 1 : -1];

#endif
