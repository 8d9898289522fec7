/* A layer's weights as the panels of kernels/conv.h. */
#ifndef ISN_BACKENDS_CPU_PANELS_H
#define ISN_BACKENDS_CPU_PANELS_H

#include "backends/cpu/weights.h"

/* Whether the layer is for the narrow float kernel, whose panels are single channels. */
bool isn_layer_is_narrow(const isn_cpu *cpu, const isn_layer *layer);

/* Gives the slot to read the panels from. Computed weights get a step that packs them. */
isonn_status isn_layer_panels(isn_lowering *lowering, const isn_layer *layer,
                              const isn_packed **packed, isn_slot *panels);

#endif
