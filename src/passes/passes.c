#include "passes/passes.h"

#include "base/checked.h"
#include "base/error.h"

typedef struct pass {
    const char *name;
    isonn_status (*run)(isn_graph *graph); /* leaves the graph inferred */
    bool keeps_tensors;                    /* every value that is computed in a run stays */
} pass;

static const pass passes[] = {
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
