/* Picks isonn's inner loops for the core that the compiler was told of. */
#ifndef ISN_NNOM_TARGET_H
#define ISN_NNOM_TARGET_H

#if defined(__GNUC__) && defined(__ARM_FEATURE_MVE) && !defined(__ARM_BIG_ENDIAN)
#include "kernels/cortex_m/helium.h"
#elif defined(__GNUC__) && defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_UNALIGNED) &&       \
    defined(__thumb2__) && __ARM_ARCH_PROFILE == 'M' && !defined(__ARM_BIG_ENDIAN)
#define ISN_NNOM_DSP
#include "kernels/cortex_m/dsp.h"
#else
#include "kernels/micro/portable.h"
#endif

#endif
