/* Model files that are large, or that unfold into something large. */
#ifndef TESTS_SUPPORT_GIANTS_H
#define TESTS_SUPPORT_GIANTS_H

#include "isonn/isonn.h"

#include <stdbool.h>

/* Its bytes are the caller's to free. */
typedef struct giant_file {
    unsigned char *data;
    size_t size;
} giant_file;

/* Models that grow in one respect, in proportion to `size`. Each takes float32 inputs. */
typedef struct growing_model {
    const char *name;
    size_t small_size; /* the large one is ten times this */
    giant_file (*write)(size_t size);
} growing_model;

/* Models past a limit, and how loading, compiling or running each must fail. */
typedef struct excessive_model {
    const char *name;
    giant_file (*write)(void);
    isonn_status status;
    const char *message;
    bool is_slow; /* it takes a good part of a second to get there */
} excessive_model;

/* Each ends with a zeroed row. */
extern const growing_model growing_models[];
extern const excessive_model excessive_models[];

#define GIANT_MEMORY_LIMIT ((size_t)1 << 30)

/* Loads the file and compiles it, for one thread, and if `runs` runs it on zeros. */
isonn_status giant_use(giant_file file, const isonn_model_options *options, bool runs);

#endif
