/* The CPU back end: tuned kernels, in the best tier that the processor and the options allow. */
#ifndef ISN_BACKENDS_CPU_CPU_H
#define ISN_BACKENDS_CPU_CPU_H

#include "plan/backend.h"

isonn_status isn_cpu_backend_create(const isn_backend_options *options, isn_backend **backend);

/* The names of the tiers that this processor runs, lowest first; NULL past the last. */
const char *isn_cpu_tier_name(size_t index);

#endif
