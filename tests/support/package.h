/* An nnpackage in a temporary folder, with three models of one number each and no manifest yet. */
#ifndef TESTS_SUPPORT_PACKAGE_H
#define TESTS_SUPPORT_PACKAGE_H

#include <stddef.h>

typedef struct test_package {
    char folder[256];
} test_package;

/* The manifest, and then x^2 and a - b in float32, and |x| in int8 with a scale of 0.5. */
extern const char *const package_files[4];

void package_create(test_package *package);
void package_write(const test_package *package, const char *name, const void *data, size_t size);
void package_remove(const test_package *package);

#endif
