#include "cli/data/input.h"

#include "cli/data/csv.h"
#include "cli/data/fit.h"
#include "cli/data/npy.h"
#include "cli/data/picture.h"
#include "cli/data/sound.h"
#include "cli/frame/print.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const cli_option cli_array_options[] = {
    {"convert", CLI_FLAG, NULL,
     "Take an .npy of another type, or a table of whole numbers, as real values, and convert or "
     "quantize them"},
    {"encoding", CLI_TEXT, "NAME",
     "The encoding of text files without a byte-order mark (default: UTF-8)"},
    {0},
};

/* A file on its way to being an input. Its array starts with only the mapping. */
typedef struct request {
    const cli_call *call;
    const char *path;
    const cli_input *input;
    bool is_stack;
    isonn_frame_map *map;
} request;

bool cli_has_extension(const char *path, const char *extensions) {
    const char *dot = strrchr(path, '.');
    while (dot && *extensions) {
        const size_t length = strcspn(extensions, "|");
        if (length == strlen(dot + 1) && strncasecmp(dot + 1, extensions, length) == 0)
            return true;
        extensions += length + (extensions[length] == '|');
    }
    return false;
}

static isonn_status fit_array(const cli_call *call, const cli_input *port, cli_array *array) {
    const isonn_tensor_info *input = &port->info;
    const bool are_floats = isn_type_is_float(array->type) && isn_type_is_float(input->type);
    const bool is_own_type = array->type == input->type || array->type == cli_npy_type(input->type);
    CLI_REQUIRE_INPUT(is_own_type || cli_has(call, "convert") ||
                          (are_floats && port->takes_any_float),
                      "holds %s, but input \"%s\" takes %s (--convert would convert the values)",
                      isn_type_name(array->type), input->name, isn_type_name(input->type));
    ISN_TRY(cli_fit_shape(input, array));
    return cli_fit_type(input, !is_own_type, array);
}

static isonn_status read_raw(const request *job, cli_array *array) {
    const isonn_tensor_info *input = &job->input->info;
    array->type = cli_npy_type(input->type);
    array->data = array->mapping.data;
    array->bytes = array->mapping.size;
    const size_t size = isn_type_size(array->type);
    CLI_REQUIRE_INPUT(array->bytes % size == 0, "has %zu bytes, which is no whole number of %s",
                      array->bytes, isn_type_name(array->type));
    array->shape = ISN_SHAPE((int64_t)(array->bytes / size));
    ISN_TRY(isn_shape_check(&array->shape));
    ISN_TRY(cli_fit_count(input, job->is_stack, array));
    return cli_fit_type(input, false, array);
}

/* A row must hold whole runs of the last axes; else the table may be the wrong way round. */
static bool rows_suit(const isn_shape *table, const isn_shape *shape) {
    bool suits = table->dim[1] == 1;
    for (int axis = 0; axis < shape->rank; axis++)
        suits = suits || isn_shape_product(shape, axis, shape->rank) == table->dim[1];
    return suits;
}

static bool has_only_whole_numbers(const cli_array *table) {
    const double *values = table->data;
    const size_t count = cli_array_elements(table);
    for (size_t i = 0; i < count; i++)
        if (values[i] != floor(values[i]))
            return false;
    return true;
}

static isonn_status read_table(const request *job, const isn_mapping *file, cli_array *array) {
    const isonn_tensor_info *input = &job->input->info;
    ISN_TRY(cli_parse_csv(file, cli_text(job->call, "encoding", "UTF-8"), array));
    const isn_shape table = array->shape;
    if (job->is_stack || cli_fit_shape(input, array) != ISONN_OK) {
        ISN_TRY(cli_fit_count(input, job->is_stack, array));
        CLI_REQUIRE_INPUT(rows_suit(&table, &array->shape),
                          "has %lld rows of %lld values, which do not suit the shape %s",
                          (long long)table.dim[0], (long long)table.dim[1],
                          isn_shape_text(&array->shape).text);
    }
    const bool are_real = cli_has(job->call, "convert") || !has_only_whole_numbers(array);
    if (!are_real && input->scale_count > 0 && !isn_type_is_float(input->type))
        cli_note("%s: taking its whole numbers as stored %s values; --convert would quantize them",
                 cli_name_text(job->path).text, isn_type_name(input->type));
    return cli_fit_type(input, are_real, array);
}

static isonn_status read_picture(const request *job, const isn_mapping *file, cli_array *array) {
    CLI_REQUIRE_INPUT(!job->is_stack, "is one picture, with no leading axis of entries");
    cli_array picture;
    isonn_status status = cli_decode_picture(file, &picture);
    if (status == ISONN_OK)
        status = cli_picture_to_input(job->call, &picture, job->input, array, job->map);
    cli_array_release(&picture);
    return status;
}

static isonn_status decode(const request *job, const isn_mapping *file, cli_array *array) {
    if (cli_is_png(file) || cli_is_jpeg(file))
        return read_picture(job, file, array);
    if (cli_is_sound(file))
        return cli_read_sound(job->call, job->path, &job->input->info, job->is_stack, array);
    if (cli_has_extension(job->path, "csv|tsv|txt"))
        return read_table(job, file, array);
    return ISN_FAIL(ISONN_ERROR_ARGUMENT,
                    "is not an .npy, PNG, JPEG, WAV or FLAC file, nor named .csv or .bin");
}

static isonn_status read_file(const request *job, cli_array *array) {
    ISN_TRY(isn_map_file(job->path, &array->mapping));
    CLI_REQUIRE_INPUT(array->mapping.size > 0, "is empty");
    if (cli_is_npy(&array->mapping)) {
        ISN_TRY(cli_parse_npy(array));
        return job->is_stack ? ISONN_OK : fit_array(job->call, job->input, array);
    }
    if (cli_has_extension(job->path, "bin|raw"))
        return read_raw(job, array);
    isn_mapping file = array->mapping;
    *array = (cli_array){0};
    const isonn_status status = decode(job, &file, array);
    isn_unmap(&file);
    return status;
}

isonn_status cli_read_input(const cli_call *call, const char *path, const cli_input *input,
                            cli_array *array, isonn_frame_map *map) {
    *array = (cli_array){0};
    const isonn_status status = read_file(&(request){call, path, input, false, map}, array);
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", path);
}

static isonn_status read_stack(const request *job, cli_array *stack) {
    ISN_TRY(read_file(job, stack));
    CLI_REQUIRE_INPUT(stack->shape.rank > 0, "holds one number, with no leading axis");
    CLI_REQUIRE_INPUT(stack->shape.dim[0] > 0, "has no entries: its shape is %s",
                      isn_shape_text(&stack->shape).text);
    cli_array entry;
    const isonn_status status = cli_take_entry(job->call, stack, 0, job->input, &entry);
    cli_array_release(&entry);
    if (status != ISONN_OK)
        return ISN_FAIL_AT(status, "entry 0 of %s", isn_shape_text(&stack->shape).text);
    return ISONN_OK;
}

isonn_status cli_read_stack(const cli_call *call, const char *path, const cli_input *input,
                            cli_array *stack) {
    *stack = (cli_array){0};
    const isonn_status status = read_stack(&(request){call, path, input, true}, stack);
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", path);
}

isonn_status cli_take_entry(const cli_call *call, const cli_array *stack, size_t index,
                            const cli_input *input, cli_array *entry) {
    *entry = cli_array_entry(stack, index);
    /* A fault also maps the pages around it, so dropping just the previous entry would not do. */
    if (index > 0 && stack->mapping.data)
        isn_mapping_evict(&stack->mapping, stack->mapping.data, stack->mapping.size);
    return fit_array(call, input, entry);
}

isonn_status cli_read_numbers(const cli_call *call, const char *path, cli_array *array) {
    *array = (cli_array){0};
    isonn_status status = isn_map_file(path, &array->mapping);
    if (status == ISONN_OK && (cli_is_npy(&array->mapping) || cli_has_extension(path, "npy"))) {
        status = cli_parse_npy(array);
    } else if (status == ISONN_OK) {
        isn_mapping file = array->mapping;
        status = cli_parse_csv(&file, cli_text(call, "encoding", "UTF-8"), array);
        isn_unmap(&file);
    }
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", path);
}
