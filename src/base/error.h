/* Failures travel as a status. The message stays with the thread, and gains a prefix at each level
 * that knows a place: "model.tflite: node 12 (CONV_2D "expand"): filter has 16 input channels". */
#ifndef ISN_BASE_ERROR_H
#define ISN_BASE_ERROR_H

#include "isonn/types.h"

#if defined(__GNUC__)
#define ISN_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#else
#define ISN_PRINTF(format_index)
#endif

#define ISN_MESSAGE_CAPACITY 4096

/* Replaces this thread's message. The arguments may point into the current one. */
void isn_error_set(const char *format, ...) ISN_PRINTF(1);
/* Puts "<place>: " in front of this thread's message. */
void isn_error_add_place(const char *format, ...) ISN_PRINTF(1);
const char *isn_error_message(void);

/* Each is an expression whose value is `status`. */
#define ISN_FAIL(status, ...) (isn_error_set(__VA_ARGS__), (status))
#define ISN_FAIL_AT(status, ...) (isn_error_add_place(__VA_ARGS__), (status))
#define ISN_OUT_OF_MEMORY() ISN_FAIL(ISONN_ERROR_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. */
#define ISN_TRY(call)                                                                              \
    do {                                                                                           \
        const isonn_status isn_try_status = (call);                                                \
        if (isn_try_status != ISONN_OK)                                                            \
            return isn_try_status;                                                                 \
    } while (0)

/* Returns `status`, with a message, from the calling function unless `condition` holds. */
#define ISN_REQUIRE(condition, status, ...)                                                        \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return ISN_FAIL(status, __VA_ARGS__);                                                  \
    } while (0)
#define ISN_REQUIRE_VALID(condition, ...) ISN_REQUIRE(condition, ISONN_ERROR_MODEL, __VA_ARGS__)
#define ISN_REQUIRE_SUPPORTED(condition, ...)                                                      \
    ISN_REQUIRE(condition, ISONN_ERROR_UNSUPPORTED, __VA_ARGS__)

#endif
