#include "cli/model/layers.h"

#include "cli/data/npy.h"
#include "cli/frame/files.h"
#include "cli/frame/print.h"
#include "cli/model/describe.h"

#include <ctype.h>
#include <string.h>

#define NAME_IN_FILE 60
#define NO_NODE SIZE_MAX

typedef struct observer {
    cli_layer_taker *take;
    void *context;
} observer;

static isonn_status observe(void *user, const isonn_node_event *event) {
    const observer *watching = user;
    for (size_t i = 0; i < event->output_count; i++) {
        const isonn_tensor_info *output = event->outputs[i];
        /* Tensors without a name lie inside an operator that isonn composes. */
        if (*output->name)
            ISN_TRY(watching->take(watching->context,
                                   &(cli_layer){event->index, event->op, output->name,
                                                cli_array_view(output, output->data)}));
    }
    return ISONN_OK;
}

isonn_status cli_compile_observed(cli_call *call, const isonn_program_options *options,
                                  cli_layer_taker *take, void *context, cli_session *session) {
    observer *watching =
        isn_region_copy(&call->region, &(observer){take, context}, sizeof *watching);
    if (!watching)
        return ISN_OUT_OF_MEMORY();
    isonn_program_options observable = *options;
    observable.flags |= ISONN_OBSERVABLE;
    ISN_TRY(cli_compile_model(call, &observable, session));
    return isonn_set_observer(session->execution, observe, watching);
}

struct cli_dump {
    cli_call *call;
    const char *folder;
    cli_json index;
    size_t count, step;
};

static isonn_status dump_layer(void *context, const cli_layer *layer) {
    cli_dump *dump = context;
    cli_string name = cli_short_name_text(layer->name, NAME_IN_FILE);
    for (char *c = name.text; *c; c++)
        *c = (char)(isalnum((unsigned char)*c) || *c == '-' ? *c : '_');
    const char *path =
        cli_format(dump->call, "%s/%04zu_%s.npy", dump->folder, dump->count++, name.text);
    if (!path)
        return ISN_OUT_OF_MEMORY();
    isonn_tensor_info info = cli_array_info(&layer->array);
    info.name = layer->name;
    cli_json_object(&dump->index, NULL);
    cli_json_text(&dump->index, "file", strrchr(path, '/') + 1);
    cli_json_integer(&dump->index, "step", (int64_t)dump->step);
    if (layer->node != NO_NODE)
        cli_json_integer(&dump->index, "node", (int64_t)layer->node);
    cli_json_text(&dump->index, "op", layer->op);
    cli_describe_tensor(&dump->index, &info);
    cli_json_end(&dump->index);
    return cli_write_npy(dump->call, path, &layer->array);
}

isonn_status cli_compile_dumping(cli_call *call, const char *folder, cli_session *session,
                                 cli_dump **dump) {
    *dump = isn_region_copy(&call->region, &(cli_dump){call, folder}, sizeof **dump);
    const char *path = cli_format(call, "%s/index.json", folder);
    if (!*dump || !path)
        return ISN_OUT_OF_MEMORY();
    ISN_TRY(cli_make_folder(call, folder));
    ISN_TRY(cli_create_file(call, path, &(*dump)->index.stream));
    cli_json_object(&(*dump)->index, NULL);
    cli_json_array(&(*dump)->index, "tensors");
    const isonn_program_options options = cli_chosen_program_options(call);
    return cli_compile_observed(call, &options, dump_layer, *dump, session);
}

isonn_status cli_dump_input(cli_dump *dump, const isonn_tensor_info *input,
                            const cli_array *array) {
    cli_layer layer = {NO_NODE, "input", input->name, *array};
    layer.array.quant = cli_array_view(input, NULL).quant;
    return dump_layer(dump, &layer);
}

void cli_dump_set_step(cli_dump *dump, size_t step) {
    dump->step = step;
}

void cli_dump_finish(cli_dump *dump) {
    cli_json_end(&dump->index);
    cli_json_end(&dump->index);
}
