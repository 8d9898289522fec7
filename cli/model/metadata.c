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
/* The bytes of a label file, for the output of that number. */
#define LABELS_NAME ISN_OWN_METADATA "labels_%zu"
#define NAME_CAPACITY 64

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

/* The latest entry of that name; its data is NULL if there is none. */
static isn_source find_entry(const cli_session *session, const char *name) {
    const isn_module *module = session->model->module;
    for (size_t i = module->metadata_count; i-- > 0;)
        if (strcmp(module->metadata[i].name, name) == 0)
            return (isn_source){module->metadata[i].data, module->metadata[i].size};
    return (isn_source){0};
}

/* `list` is SUBGRAPH_INPUTS or SUBGRAPH_OUTPUTS. The table refers to `buffer`. */
static isn_flat_table find_tensor(const cli_session *session, int list, size_t index,
                                  isn_flatbuffer *buffer) {
    const isn_source entry = find_entry(session, "TFLITE_METADATA");
    *buffer = (isn_flatbuffer){entry.data, entry.size};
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
    char name[NAME_CAPACITY];
    (void)snprintf(name, sizeof name, RECORD_NAME, index);
    const isn_source record = find_entry(session, name);
    input->normalization = declared_normalization(session, index);
    input->was_calibrated_so = record.size == sizeof input->normalization;
    if (input->was_calibrated_so)
        memcpy(&input->normalization, record.data, record.size);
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

static isn_source carried_labels(const cli_session *session, size_t output) {
    char name[NAME_CAPACITY];
    (void)snprintf(name, sizeof name, LABELS_NAME, output);
    return find_entry(session, name);
}

bool cli_has_labels(const cli_call *call, const cli_session *session, size_t output) {
    return cli_has(call, "labels") || find_label_file(session, output).data ||
           carried_labels(session, output).data;
}

/* The files are in a zip that follows the model's own bytes. Without labels, file->data is NULL. */
static isonn_status read_packed_labels(cli_call *call, const cli_session *session, size_t output,
                                       const char **name, isn_source *file) {
    const isn_source own_name = find_label_file(session, output);
    *name = "the model's labels";
    *file = carried_labels(session, output);
    if (!own_name.data)
        return ISONN_OK;
    if (!(*name = isn_region_string(&call->region, (const char *)own_name.data, own_name.size)))
        return ISN_OUT_OF_MEMORY();
    isn_module *module = session->model->module;
    ISN_REQUIRE_SUPPORTED(module->mapping_count > 0, "%s: cannot be reached", *name);
    const isn_source model = {module->mappings->data, module->mappings->size};
    const isonn_status status = isn_archive_read(&model, *name, module, file);
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", *name);
}

/* Nobody asked for them, so the classes' numbers can serve instead. */
static void note_lost_labels(void) {
    cli_note("the labels packed in the model are left out: %s", isn_error_message());
}

isonn_status cli_find_labels(cli_call *call, const cli_session *session, size_t output,
                             size_t class_count, cli_labels *labels) {
    *labels = (cli_labels){0};
    if (cli_has(call, "labels"))
        return cli_read_labels(call, cli_text(call, "labels", NULL), class_count, labels);
    const char *name;
    isn_source file;
    if (read_packed_labels(call, session, output, &name, &file) != ISONN_OK ||
        (file.data &&
         cli_parse_labels(call, name, file.data, file.size, class_count, labels) != ISONN_OK)) {
        note_lost_labels();
        *labels = (cli_labels){0};
    }
    return ISONN_OK;
}

isonn_status cli_carry_metadata(cli_call *call, const cli_session *session) {
    for (size_t i = 0; i < session->input_count; i++) {
        const cli_input *input = &session->inputs[i];
        const isn_metadata entry = {cli_format(call, RECORD_NAME, i), &input->normalization,
                                    sizeof input->normalization};
        if (!entry.name)
            return ISN_OUT_OF_MEMORY();
        if (input->info.type == ISONN_FLOAT32 && input->normalization.std[0] != 0 &&
            !find_entry(session, entry.name).data)
            ISN_TRY(isn_module_add_metadata(session->model->module, &entry));
    }
    for (size_t i = 0; i < session->output_count; i++) {
        const char *name;
        isn_source file;
        if (!find_label_file(session, i).data)
            continue;
        if (read_packed_labels(call, session, i, &name, &file) != ISONN_OK) {
            note_lost_labels();
            continue;
        }
        const isn_metadata entry = {cli_format(call, LABELS_NAME, i), file.data, file.size};
        if (!entry.name)
            return ISN_OUT_OF_MEMORY();
        ISN_TRY(isn_module_add_metadata(session->model->module, &entry));
    }
    return ISONN_OK;
}
