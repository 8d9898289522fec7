/* What NNoM's interface needs of a platform, here from the C library. A project that has its own
 * nnom_port.h keeps it, and leaves this folder off the include path.
 *
 * These may be defined here or on the command line:
 *   NNOM_USING_STATIC_MEMORY  all memory comes from nnom_set_static_buf()
 *   NNOM_USING_CHW            the weights were generated with format='chw'
 *   NNOM_TRUNCATE             shifts round down, not to the nearest
 *   DENSE_WEIGHT_OPT=0        dense weights are plain rows */
#ifndef ISN_NNOM_PORT_H
#define ISN_NNOM_PORT_H

#include <stdio.h>
#include <stdlib.h>

#if !defined(NNOM_USING_STATIC_MEMORY) && !defined(nnom_malloc)
#define nnom_malloc(size) malloc(size)
#define nnom_free(memory) free(memory)
#endif

#ifndef NNOM_LOG
#define NNOM_LOG(...) printf(__VA_ARGS__)
#endif

/* Clocks, for the statistics. */
#ifndef nnom_us_get
#define nnom_us_get() 0
#endif
#ifndef nnom_ms_get
#define nnom_ms_get() 0
#endif

#ifndef DENSE_WEIGHT_OPT
#define DENSE_WEIGHT_OPT 1
#endif

#endif
