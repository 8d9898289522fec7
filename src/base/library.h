/* Shared libraries opened at run time, so that isonn itself links none of them. */
#ifndef ISN_BASE_LIBRARY_H
#define ISN_BASE_LIBRARY_H

#include "isonn/types.h"

typedef struct isn_library isn_library;

/* One function to look up, and the offset of its pointer in the caller's table. */
typedef struct isn_symbol {
    const char *name;
    size_t offset;
} isn_symbol;

#define ISN_SYMBOL(table_type, function)                                                           \
    { #function, offsetof(table_type, function) }

/* Opens the library and fills `table`. A name without a slash is searched for as the system's
 * loader does. A missing library or function fails with `failure`, in the loader's words. */
isonn_status isn_library_open(const char *name, const isn_symbol *symbols, size_t count,
                              void *table, isonn_status failure, isn_library **library);
/* Accepts NULL. */
void isn_library_close(isn_library *library);

#endif
