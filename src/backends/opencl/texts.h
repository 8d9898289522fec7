/* The files of kernels/, which the build embeds. */
#ifndef ISN_BACKENDS_OPENCL_TEXTS_H
#define ISN_BACKENDS_OPENCL_TEXTS_H

typedef struct isn_cl_text {
    const char *name, *text;
} isn_cl_text;

/* Ends with a zeroed row. */
extern const isn_cl_text isn_cl_texts[];

#endif
