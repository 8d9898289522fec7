/* A project's own port: it keeps the log, counts memory, and can make an allocation fail. */
#ifndef TESTS_NNOM_PORT_H
#define TESTS_NNOM_PORT_H

#include <stddef.h>

extern char port_text[4096];
extern int port_live_blocks;
extern int port_allowance; /* the allocations that succeed before one fails, or negative */

void port_log(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *port_allocate(size_t size);
void port_release(void *memory);
/* Sets up each test. */
int port_reset(void **state);

#ifndef NNOM_USING_STATIC_MEMORY
#define nnom_malloc(size) port_allocate(size)
#define nnom_free(memory) port_release(memory)
#endif
#define NNOM_LOG(...) port_log(__VA_ARGS__)
#define nnom_us_get() 0
#define nnom_ms_get() 0
#ifndef DENSE_WEIGHT_OPT
#define DENSE_WEIGHT_OPT 1
#endif

#endif
