/* Turns the library's word that nodes are not on the device that was asked for into a warning. */
#include "native.h"

#include <stdio.h>
#include <string.h>

/* The log is called without the GIL, so its message waits here for the call to return. */
static _Thread_local char noted[256];

void py_note_fallback(void *user, isonn_log_level level, const char *message) {
    (void)user;
    if (level == ISONN_LOG_WARNING && !strstr(message, "are not on cpu:"))
        (void)snprintf(noted, sizeof noted, "%s", message);
}

void py_forget_fallback(void) {
    noted[0] = '\0';
}

bool py_warn_of_fallback(void) {
    return !noted[0] || PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%s", noted) == 0;
}
