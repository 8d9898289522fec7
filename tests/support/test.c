#include "support/test.h"

void check_status(isonn_status actual, isonn_status expected, const char *fragment,
                  const char *file, int line) {
    if (actual == expected && strstr(isn_error_message(), fragment))
        return;
    print_error("expected status %d \"%s\", got %d \"%s\"\n", expected, fragment, actual,
                actual == ISONN_OK ? "" : isn_error_message());
    _fail(file, line);
}
