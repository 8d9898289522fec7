/* What isonn refuses to go past. Each is far above any real model, keeps sizes in range, and is
 * reached within a second. SECURITY.md lists them for users. */
#ifndef ISN_BASE_LIMITS_H
#define ISN_BASE_LIMITS_H

#include <stdint.h>

#define ISN_MAX_NODES 500000
#define ISN_MAX_TENSORS 2000000
#define ISN_MAX_GRAPHS 65536
#define ISN_MAX_NESTING 32
/* Any dimension, and any tensor's element count, fits an int32_t. */
#define ISN_MAX_ELEMENTS INT32_MAX

#endif
