#include "cli/model/metadata.h"

#include "cli/data/picture.h"
#include "cli/frame/print.h"
#include "formats/nnpackage/archive.h"
#include "formats/tflite/flatbuffer.h"
#include "quantize/draft.h"

#include <stdio.h>
#include <string.h>

/* Three means and three deviations, as little-endian float32, for the input of that number. */
#define RECORD_NAME ISN_OWN_METADATA "pixel_scaling_%zu"

/* Field slots and enumeration values of TensorFlow Lite Support's metadata_schema.fbs. */
enum {
    MODEL_SUBGRAPHS = 3,
    SUBGRAPH_INPUTS = 2,
    SUBGRAPH_OUTPUTS = 3,
    TENSOR_PROCESS_UNITS = 4,
    TENSOR_FILES = 6,
    UNIT_KIND = 0,
    UNIT_OPTIONS = 1,
    NORMALIZATION_MEAN = 0,
    NORMALIZATION_STD = 1,
    FILE_NAME = 0,
    FILE_KIND = 2,

    KIND_NORMALIZATION = 1,
    KIND_AXIS_LABELS = 2,
    KIND_VALUE_LABELS = 3
};

/* `list` is SUBGRAPH_INPUTS or SUBGRAPH_OUTPUTS. The table refers to `buffer`. */
static isn_flat_table find_tensor(const cli_session *session, int list, size_t index,
                                  isn_flatbuffer *buffer) {
    const isn_module *module = session->model->module;
    *buffer = (isn_flatbuffer){0};
    for (size_t i = 0; i < module->metadata_count; i++)
        if (strcmp(module->metadata[i].name, "TFLITE_METADATA") == 0)
            *buffer = (isn_flatbuffer){module->metadata[i].data, module->metadata[i].size};
    const isn_flat_vector subgraphs = isn_flat_tables(isn_flat_root(buffer), MODEL_SUBGRAPHS);
    return isn_flat_table_at(isn_flat_tables(isn_flat_table_at(subgraphs, session->graph), list),
                             index);
}

static void read_channels(isn_flat_table options, int slot, float channels[3]) {
    const isn_flat_vector values = isn_flat_array(options, slot, sizeof(float));
    for (size_t c = 0; c < 3; c++)
        channels[c] = isn_flat_float_at(values, values.count == 1 ? 0 : c);
}

static cli_normalization declared_normalization(const cli_session *session, size_t input) {
    isn_flatbuffer buffer;
    const isn_flat_vector units = isn_flat_tables(
        find_tensor(session, SUBGRAPH_INPUTS, input, &buffer), TENSOR_PROCESS_UNITS);
    cli_normalization found = {0};
    for (size_t i = 0; i < units.count; i++) {
        const isn_flat_table unit = isn_flat_table_at(units, i);
        if (isn_flat_int8(unit, UNIT_KIND, 0) != KIND_NORMALIZATION)
            continue;
        read_channels(isn_flat_child(unit, UNIT_OPTIONS), NORMALIZATION_MEAN, found.mean);
        read_channels(isn_flat_child(unit, UNIT_OPTIONS), NORMALIZATION_STD, found.std);
    }
    return buffer.is_damaged ? (cli_normalization){0} : found;
}

void cli_find_normalization(const cli_session *session, size_t index, cli_input *input) {
    const isn_module *module = session->model->module;
    char name[sizeof RECORD_NAME + sizeof "18446744073709551615"];
    (void)snprintf(name, sizeof name, RECORD_NAME, index);
    input->normalization = declared_normalization(session, index);
    for (size_t i = 0; i < module->metadata_count; i++) {
        const isn_metadata *entry = &module->metadata[i];
        if (strcmp(entry->name, name) != 0 || entry->size != sizeof input->normalization)
            continue;
        memcpy(&input->normalization, entry->data, entry->size);
        input->was_calibrated_so = true;
    }
}

isonn_status cli_record_normalization(cli_call *call, const cli_session *session, size_t index) {
    cli_normalization *chosen = ISN_REGION_NEW(&call->region, cli_normalization, 1);
    const isn_metadata entry = {cli_format(call, RECORD_NAME, index), chosen, sizeof *chosen};
    if (!chosen || !entry.name)
        return ISN_OUT_OF_MEMORY();
    ISN_TRY(cli_choose_normalization(call, &session->inputs[index], chosen));
    return chosen->std[0] != 0 ? isn_module_add_metadata(session->model->module, &entry) : ISONN_OK;
}

/* The name of the output's first label file; its data is NULL if there is none. */
static isn_source find_label_file(const cli_session *session, size_t output) {
    isn_flatbuffer buffer;
    const isn_flat_vector files =
        isn_flat_tables(find_tensor(session, SUBGRAPH_OUTPUTS, output, &buffer), TENSOR_FILES);
    for (size_t i = 0; i < files.count; i++) {
        const isn_flat_table file = isn_flat_table_at(files, i);
        const int kind = isn_flat_int8(file, FILE_KIND, 0);
        const isn_flat_vector name = isn_flat_array(file, FILE_NAME, 1);
        if (kind == KIND_AXIS_LABELS || kind == KIND_VALUE_LABELS)
            return (isn_source){name.data, name.count};
    }
    return (isn_source){0};
}

bool cli_has_labels(const cli_call *call, const cli_session *session, size_t output) {
    return cli_has(call, "labels") || find_label_file(session, output).data;
}

/* The files are in a zip that follows the model's own bytes. */
static isonn_status read_packed_labels(cli_call *call, const cli_session *session, const char *name,
                                       size_t class_count, cli_labels *labels) {
    isn_module *module = session->model->module;
    ISN_REQUIRE_SUPPORTED(module->mapping_count > 0, "%s: cannot be reached", name);
    const isn_source model = {module->mappings->data, module->mappings->size};
    isn_source file;
    const isonn_status status = isn_archive_read(&model, name, module, &file);
    if (status != ISONN_OK)
        return ISN_FAIL_AT(status, "%s", name);
    return cli_parse_labels(call, name, file.data, file.size, class_count, labels);
}

isonn_status cli_find_labels(cli_call *call, const cli_session *session, size_t output,
                             size_t class_count, cli_labels *labels) {
    *labels = (cli_labels){0};
    if (cli_has(call, "labels"))
        return cli_read_labels(call, cli_text(call, "labels", NULL), class_count, labels);
    const isn_source file = find_label_file(session, output);
    if (!file.data)
        return ISONN_OK;
    const char *name = isn_region_string(&call->region, (const char *)file.data, file.size);
    if (!name)
        return ISN_OUT_OF_MEMORY();
    /* Nobody asked for these, so the classes' numbers can serve instead. */
    if (read_packed_labels(call, session, name, class_count, labels) != ISONN_OK) {
        cli_note("the labels packed in the model are left out: %s", isn_error_message());
        *labels = (cli_labels){0};
    }
    return ISONN_OK;
}
