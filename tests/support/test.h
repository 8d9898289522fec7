/* What every test includes: cmocka, and assertions on statuses and messages. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include "base/checked.h"
#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define assert_ok(call) check_status(call, ISONN_OK, "", __FILE__, __LINE__)
/* The call fails with `status`, and its message contains `fragment`. */
#define assert_fails(call, status, fragment)                                                       \
    check_status(call, status, fragment, __FILE__, __LINE__)

void check_status(isonn_status actual, isonn_status expected, const char *fragment,
                  const char *file, int line);

#endif
