#include "nnom.h"

#include <stdio.h>
#include <stdlib.h>

char port_text[4096];
int port_live_blocks, port_allowance = -1;

void port_log(const char *format, ...) {
    const size_t length = strlen(port_text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(port_text + length, sizeof port_text - length, format, arguments);
    va_end(arguments);
}

void *port_allocate(size_t size) {
    if (port_allowance >= 0 && port_allowance-- == 0)
        return NULL;
    port_live_blocks++;
    return malloc(size);
}

void port_release(void *memory) {
    port_live_blocks--;
    free(memory);
}

int port_reset(void **state) {
    (void)state;
    port_text[0] = '\0';
    port_allowance = -1;
#ifdef NNOM_USING_STATIC_MEMORY
    static char memory[1 << 20];
    nnom_set_static_buf(memory + 1, sizeof memory - 1);
#endif
    return 0;
}
