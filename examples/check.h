/* The examples' way with errors: say what went wrong, and stop. */
#ifndef EXAMPLES_CHECK_H
#define EXAMPLES_CHECK_H

#include <isonn/isonn.h>

#include <stdio.h>
#include <stdlib.h>

static inline void check(isonn_status status) {
    if (status == ISONN_OK)
        return;
    fprintf(stderr, "%s\n", isonn_error_message());
    exit(1);
}

#endif
