#include "cli/model/written.h"

#include "cli/frame/files.h"
#include "cli/frame/print.h"
#include "cli/model/metadata.h"
#include "runtime/model.h"

#include <sys/stat.h>

const cli_option cli_tflite_options[] = {
    {"output", CLI_FILE, "FILE", "The .tflite file to write", 'o', .is_required = true},
    {0},
};

isonn_status cli_load_source(cli_call *call, cli_session *source) {
    const char *output = cli_text(call, "output", NULL);
    struct stat from, to;
    CLI_REQUIRE_USAGE(!cli_has_extension(output, "onnx|circle"),
                      "%s: only .tflite files are written", output);
    CLI_REQUIRE_USAGE(stat(call->operands[0], &from) != 0 || stat(output, &to) != 0 ||
                          from.st_dev != to.st_dev || from.st_ino != to.st_ino,
                      "%s: is the model itself, which would be lost", output);
    return cli_load_model(call, call->operands[0], source);
}

static void release_tflite(void *tflite) {
    isonn_tflite_release(tflite);
}

static void release_model(void *model) {
    isonn_model_release(model);
}

isonn_status cli_write_tflite(cli_call *call, const cli_session *source, isonn_tflite *tflite,
                              cli_written *written) {
    ISN_TRY(cli_defer(call, release_tflite, tflite));
    *written = (cli_written){{sizeof written->info}};
    const isn_module *module = source->model->module;
    for (size_t i = 0; i < module->mapping_count; i++)
        written->source_bytes += module->mappings[i].size;
    ISN_TRY(isonn_tflite_describe(tflite, &written->info));
    ISN_TRY(isonn_model_load_memory(written->info.data, written->info.size, NULL, &written->model));
    ISN_TRY(cli_defer(call, release_model, written->model));
    FILE *stream;
    ISN_TRY(cli_create_file(call, cli_text(call, "output", NULL), &stream));
    (void)fwrite(written->info.data, 1, written->info.size, stream);
    return cli_close_file(call, stream);
}

static void print_ports(const char *title, isn_tensor *const *ports, size_t count) {
    for (size_t i = 0; i < count; i++) {
        printf("  %-6s %s: %s %s", title, cli_name_text(ports[i]->name).text,
               isn_type_name(ports[i]->type), isn_shape_text(&ports[i]->shape).text);
        if (isn_tensor_is_quantized(ports[i]))
            printf(", scale %.9g, zero point %d", isn_tensor_scale(ports[i], 0),
                   (int)isn_tensor_zero_point(ports[i], 0));
        printf("\n");
    }
}

void cli_print_written(const cli_call *call, const cli_written *written) {
    const isn_graph *graph = written->model->module->graphs[0];
    printf("%s: %s, from %s\n", cli_name_text(cli_text(call, "output", NULL)).text,
           cli_bytes_text((double)written->info.size).text,
           cli_bytes_text((double)written->source_bytes).text);
    print_ports("input", graph->inputs, graph->input_count);
    print_ports("output", graph->outputs, graph->output_count);
}

static void write_ports(cli_json *json, const char *key, isn_tensor *const *ports, size_t count) {
    cli_json_array(json, key);
    for (size_t i = 0; i < count; i++) {
        cli_json_object(json, NULL);
        cli_json_text(json, "name", ports[i]->name);
        cli_json_text(json, "type", isn_type_name(ports[i]->type));
        cli_json_shape(json, "shape", &ports[i]->shape);
        if (isn_tensor_is_quantized(ports[i])) {
            cli_json_real(json, "scale", isn_tensor_scale(ports[i], 0));
            cli_json_integer(json, "zero_point", isn_tensor_zero_point(ports[i], 0));
        }
        cli_json_end(json);
    }
    cli_json_end(json);
}

void cli_json_written(cli_json *json, const cli_call *call, const cli_written *written) {
    const isn_graph *graph = written->model->module->graphs[0];
    cli_json_text(json, "file", cli_text(call, "output", NULL));
    cli_json_integer(json, "bytes", (int64_t)written->info.size);
    cli_json_integer(json, "source_bytes", (int64_t)written->source_bytes);
    write_ports(json, "inputs", graph->inputs, graph->input_count);
    write_ports(json, "outputs", graph->outputs, graph->output_count);
}
