/* Designs an audio front end, for the code generator to print or for the host to run. */
#ifndef ISN_CODEGEN_AUDIO_H
#define ISN_CODEGEN_AUDIO_H

#include "base/memory.h"
#include "isonn/compile.h"
#include "kernels/audio/stream.h"

#define ISN_AUDIO_TABLES 6

typedef struct isn_audio_table {
    const char *name; /* of its member of isn_audio */
    isonn_type type;
    const void *data;
    size_t count;
} isn_audio_table;

typedef struct isn_audio_design {
    isn_audio audio; /* which keeps one frame, as float32 */
    int sample_rate;
    const char *source, *analysis;
    isn_audio_table tables[ISN_AUDIO_TABLES];
    size_t table_count;
} isn_audio_design;

/* The tables lie in `region`. */
isonn_status isn_design_audio(const isonn_audio_options *options, isn_region *region,
                              isn_audio_design *design);

#endif
