/* The part of cmocka that the kernel harness uses, for targets where the library is not installed.
 * The first failure ends the program. */
#ifndef TESTS_CROSS_CMOCKA_H
#define TESTS_CROSS_CMOCKA_H

#include <fnmatch.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct CMUnitTest {
    const char *name;
    void (*test)(void **state);
    void *setup, *teardown, *initial_state;
};

#define print_message printf
#define print_error(...) fprintf(stderr, __VA_ARGS__)
#define _fail(file, line) (print_error("\n%s:%d: failed\n", file, line), exit(EXIT_FAILURE))
#define fail_msg(...) (print_error(__VA_ARGS__), _fail(__FILE__, __LINE__))
#define assert_true(condition) ((condition) ? (void)0 : fail_msg("%s", #condition))
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_in_range(value, min, max) assert_true(is_in_range(value, min, max))
#define cmocka_set_test_filter(pattern) (*test_filter() = (pattern))
#define _cmocka_run_group_tests(name, tests, count, setup, teardown) run_tests(tests, count)

static inline int is_in_range(uintmax_t value, uintmax_t min, uintmax_t max) {
    return value >= min && value <= max;
}

static inline const char **test_filter(void) {
    static const char *pattern = "*";
    return &pattern;
}

static inline int run_tests(struct CMUnitTest *tests, size_t count) {
    size_t passed = 0;
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(*test_filter(), tests[i].name, 0) != 0)
            continue;
        printf("%s\n", tests[i].name);
        fflush(stdout);
        tests[i].test(&tests[i].initial_state);
        passed++;
    }
    printf("%zu passed\n", passed);
    return passed > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
