#include "base/library.h"

#include "base/error.h"

#include <dlfcn.h>
#include <string.h>

isonn_status isn_library_open(const char *name, const isn_symbol *symbols, size_t count,
                              void *table, isonn_status failure, isn_library **library) {
    *library = NULL;
    void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    ISN_REQUIRE(handle, failure, "%s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(handle, symbols[i].name);
        if (!address) {
            dlclose(handle);
            return ISN_FAIL(failure, "%s has no function %s", name, symbols[i].name);
        }
        memcpy((char *)table + symbols[i].offset, &address, sizeof address);
    }
    *library = handle;
    return ISONN_OK;
}

void isn_library_close(isn_library *library) {
    if (library)
        dlclose(library);
}
