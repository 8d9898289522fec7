/* Results: 0, or one of the interface's error codes. */
#ifndef ISONN_COMPAT_NNAPI_RESULT_H
#define ISONN_COMPAT_NNAPI_RESULT_H

#include "neural_networks.h"

#include <isonn/types.h>

/* The interface has no place for a message, so it goes to standard error if ISONN_NNAPI_LOG is set.
 */
void isnn_log(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Logs a failure with isonn's message, and translates the status. */
int isnn_check(isonn_status status);

#define ISNN_TRY(call)                                                                             \
    do {                                                                                           \
        const int isnn_result = (call);                                                            \
        if (isnn_result)                                                                           \
            return isnn_result;                                                                    \
    } while (0)

#define ISNN_REQUIRE(condition, code, ...)                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            isnn_log(__VA_ARGS__);                                                                 \
            return code;                                                                           \
        }                                                                                          \
    } while (0)

#define ISNN_REQUIRE_DATA(condition, ...)                                                          \
    ISNN_REQUIRE(condition, ANEURALNETWORKS_BAD_DATA, __VA_ARGS__)
#define ISNN_REQUIRE_STATE(condition, ...)                                                         \
    ISNN_REQUIRE(condition, ANEURALNETWORKS_BAD_STATE, __VA_ARGS__)
#define ISNN_REQUIRE_POINTERS(condition)                                                           \
    ISNN_REQUIRE(condition, ANEURALNETWORKS_UNEXPECTED_NULL, "%s is given NULL", __func__)
#define ISNN_REQUIRE_MEMORY(condition)                                                             \
    ISNN_REQUIRE(condition, ANEURALNETWORKS_OUT_OF_MEMORY, "out of memory")

#endif
