/* Optional libraries, opened when a file first needs them: other runs pay neither their start-up
 * time nor their memory. */
#ifndef CLI_DATA_OPTIONAL_H
#define CLI_DATA_OPTIONAL_H

#include "base/checked.h"
#include "base/error.h"
#include "base/library.h"

/* For a list of functions: the members of `struct functions`, and the symbols that fill them. */
#define CLI_FUNCTION(name) __typeof__(name) *(name);
#define CLI_SYMBOL(name) ISN_SYMBOL(struct functions, name),

typedef struct cli_library {
    const char *file;
    const isn_symbol *symbols;
    size_t symbol_count;
    void *functions;
    isn_library *handle;
} cli_library;

/* The library stays open. */
static inline isonn_status cli_open_library(cli_library *library) {
    if (library->handle ||
        isn_library_open(library->file, library->symbols, library->symbol_count, library->functions,
                         ISONN_ERROR_UNSUPPORTED, &library->handle) == ISONN_OK)
        return ISONN_OK;
    return ISN_FAIL_AT(ISONN_ERROR_UNSUPPORTED, "needs a library that is not installed");
}

#define CLI_BUILT_WITHOUT(library, package)                                                        \
    ISN_FAIL(ISONN_ERROR_UNSUPPORTED, "needs " library ", which this isonn was built without "     \
                                      "(install " package " and build again)")

#endif
