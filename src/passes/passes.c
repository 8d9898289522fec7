#include "passes/passes.h"

#include "base/checked.h"
#include "base/error.h"
#include "passes/rewrite.h"

typedef struct pass {
    const char *name;
    isonn_status (*run)(isn_graph *graph); /* leaves the graph inferred */
    bool keeps_tensors;                    /* every value that is computed in a run stays */
} pass;

/* Quantization is fused while weights are still integers. Patterns are sought before anything is
 * absorbed into their nodes, attention before its transposes move, and norms both before and after.
 */
static const pass passes[] = {
    {"inline_branches", isn_inline_branches},
    {"widen_floats", isn_widen_floats},
    {"simplify", isn_simplify},
    {"sink_dequantization", isn_sink_dequantization},
    {"fuse_quantization", isn_fuse_quantization},
    {"fold", isn_fold_graph, true},
    {"merge_duplicates", isn_merge_duplicates},
    {"fuse_dilation", isn_fuse_dilation},
    {"fuse_attention", isn_fuse_attention},
    {"fuse_norms", isn_fuse_norms},
    {"fuse_group_norms", isn_fuse_group_norms},
    {"sink_transposes", isn_sink_transposes},
    {"view_transposes", isn_view_transposes},
    {"fold", isn_fold_graph, true},
    {"merge_duplicates", isn_merge_duplicates},
    {"simplify", isn_simplify},
    {"fuse_activations", isn_fuse_activations},
    {"fuse_norms", isn_fuse_norms},
    {"name_weights", isn_name_weights},
    {"absorb_affine", isn_absorb_affine},
    {"absorb_clamps", isn_absorb_clamps},
    {"absorb_padding", isn_absorb_padding},
    {"hoist_strides", isn_hoist_strides},
    {"tabulate", isn_tabulate},
    {"fold", isn_fold_graph, true},
};

const char *isn_pass_name(size_t index) {
    return index < ISN_COUNT_OF(passes) ? passes[index].name : NULL;
}

isonn_status isn_run_passes(isn_module *module, const isn_pass_options *options) {
    for (size_t index = 0; index < ISN_COUNT_OF(passes); index++) {
        if (options->disabled >> index & 1U ||
            (options->keep_tensors && !passes[index].keeps_tensors))
            continue;
        for (size_t i = 0; i < module->graph_count; i++) {
            isn_graph *graph = module->graphs[i];
            ISN_TRY(isn_graph_fail(graph, passes[index].run(graph)));
            graph->insert_before = NULL;
        }
    }
    return ISONN_OK;
}
