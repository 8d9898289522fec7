#include "result.h"

#include <isonn/isonn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void isnn_log(const char *format, ...) {
    if (!getenv("ISONN_NNAPI_LOG"))
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("isonn NNAPI: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
}

int isnn_check(isonn_status status) {
    if (status == ISONN_OK)
        return 0;
    isnn_log("%s", isonn_error_message());
    switch (status) {
    case ISONN_ERROR_ARGUMENT:
    case ISONN_ERROR_MODEL:
    case ISONN_ERROR_UNSUPPORTED: return ANEURALNETWORKS_BAD_DATA;
    case ISONN_ERROR_MEMORY: return ANEURALNETWORKS_OUT_OF_MEMORY;
    case ISONN_ERROR_LIMIT: return ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT;
    case ISONN_ERROR_TIMEOUT: return ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT;
    default: return ANEURALNETWORKS_OP_FAILED;
    }
}
