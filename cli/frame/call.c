/* What a call owns, and its end. */
#include "cli/frame/command.h"
#include "cli/frame/files.h"
#include "cli/frame/progress.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

struct cli_cleanup {
    void (*release)(void *object);
    void *object;
    struct cli_cleanup *next;
};

isonn_status cli_defer(cli_call *call, void (*release)(void *object), void *object) {
    struct cli_cleanup *cleanup = ISN_REGION_NEW(&call->region, struct cli_cleanup, 1);
    if (!cleanup) {
        release(object);
        return ISN_OUT_OF_MEMORY();
    }
    *cleanup = (struct cli_cleanup){release, object, call->cleanups};
    call->cleanups = cleanup;
    return ISONN_OK;
}

char *cli_format(cli_call *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = ISN_REGION_NEW(&call->region, char, size);
    if (text) {
        va_start(arguments, format);
        (void)vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

isonn_status cli_finish(cli_call *call, isonn_status status) {
    cli_progress_erase();
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == ISONN_OK)
        status = ISN_FAIL(ISONN_ERROR_IO, "standard output: %s", strerror(errno));
    if (status == ISONN_OK)
        status = cli_commit_files(call);
    cli_discard_files(call);
    for (const struct cli_cleanup *cleanup = call->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->object);
    isn_region_clear(&call->region);
    *call = (cli_call){0};
    return status;
}
