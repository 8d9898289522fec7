#include "cli/data/npy.h"

#include "cli/frame/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define MAGIC_LENGTH (sizeof MAGIC - 1)
#define HEADER_ALIGNMENT 64
#define MAX_HEADER_LENGTH 10000 /* numpy's own limit */

static const char *const type_codes[ISN_TYPE_COUNT] = {
    [ISONN_FLOAT16] = "f2",   [ISONN_FLOAT32] = "f4", [ISONN_FLOAT64] = "f8", [ISONN_INT8] = "i1",
    [ISONN_UINT8] = "u1",     [ISONN_INT16] = "i2",   [ISONN_UINT16] = "u2",  [ISONN_INT32] = "i4",
    [ISONN_UINT32] = "u4",    [ISONN_INT64] = "i8",   [ISONN_UINT64] = "u8",  [ISONN_BOOL] = "b1",
    [ISONN_COMPLEX64] = "c8",
};

typedef struct npy_layout {
    bool is_big_endian, is_fortran;
    size_t data_offset;
} npy_layout;

isonn_type cli_npy_type(isonn_type type) {
    switch (type) {
    case ISONN_INT4: return ISONN_INT8;
    case ISONN_UINT4: return ISONN_UINT8;
    case ISONN_BFLOAT16: return ISONN_FLOAT32;
    default: return type;
    }
}

bool cli_is_npy(const isn_mapping *file) {
    return file->size >= MAGIC_LENGTH && memcmp(file->data, MAGIC, MAGIC_LENGTH) == 0;
}

/* The header is a Python dictionary. Returns where a key's value starts, or "". */
static const char *find_value(const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (!found)
        return "";
    found += strlen(key);
    found += *found == '\'' || *found == '"';
    return found + strspn(found, " :");
}

static isonn_status parse_type(const char *value, cli_array *array, npy_layout *layout) {
    CLI_REQUIRE_INPUT(*value != '[', "holds records; save a plain array of numbers");
    CLI_REQUIRE_INPUT(*value == '\'' || *value == '"', "has a damaged header: no type");
    const char *code = value + 1;
    layout->is_big_endian = *code == '>';
    code += strspn(code, "<>|=");
    const size_t length = strcspn(code, "'\"");
    for (int type = 0; type < ISN_TYPE_COUNT; type++) {
        if (type_codes[type] && length == 2 && memcmp(code, type_codes[type], length) == 0) {
            array->type = (isonn_type)type;
            return ISONN_OK;
        }
    }
    return ISN_FAIL(ISONN_ERROR_UNSUPPORTED, "holds numpy's type \"%.*s\", which no tensor has",
                    (int)length, code);
}

static isonn_status parse_shape(const char *value, isn_shape *shape) {
    CLI_REQUIRE_INPUT(*value == '(', "has a damaged header: no shape");
    for (value += 1 + strspn(value + 1, " "); *value != ')'; value += strspn(value, "L, ")) {
        CLI_REQUIRE_INPUT(*value >= '0' && *value <= '9', "has a damaged header: a bad shape");
        ISN_REQUIRE(shape->rank < ISONN_MAX_RANK, ISONN_ERROR_LIMIT, "has more than %d axes",
                    ISONN_MAX_RANK);
        char *end = NULL;
        shape->dim[shape->rank++] = strtoll(value, &end, 10);
        value = end;
    }
    return isn_shape_check(shape);
}

static isonn_status parse_header(cli_array *array, npy_layout *layout) {
    const isn_mapping *file = &array->mapping;
    CLI_REQUIRE_INPUT(cli_is_npy(file), file->size ? "is not an .npy file" : "is empty");
    const size_t length_offset = MAGIC_LENGTH + 2;
    CLI_REQUIRE_INPUT(file->size >= length_offset + 4, "is cut short, inside its header");
    const int version = file->data[MAGIC_LENGTH];
    ISN_REQUIRE_SUPPORTED(version >= 1 && version <= 3, "is of the unknown .npy version %d",
                          version);
    const size_t start = length_offset + (version == 1 ? 2 : 4);
    size_t length = 0;
    for (size_t i = start; i-- > length_offset;)
        length = length << 8 | file->data[i];
    CLI_REQUIRE_INPUT(length <= file->size - start, "is cut short, inside its header");
    ISN_REQUIRE(length <= MAX_HEADER_LENGTH, ISONN_ERROR_LIMIT, "has a header of over %d bytes",
                MAX_HEADER_LENGTH);
    layout->data_offset = start + length;

    char header[MAX_HEADER_LENGTH + 1];
    memcpy(header, file->data + start, length);
    header[length] = '\0';
    ISN_TRY(parse_type(find_value(header, "descr"), array, layout));
    const char *order = find_value(header, "fortran_order");
    CLI_REQUIRE_INPUT(*order == 'T' || *order == 'F', "has a damaged header: no order");
    layout->is_fortran = *order == 'T';
    return parse_shape(find_value(header, "shape"), &array->shape);
}

static void copy_in_c_order(const unsigned char *from, const npy_layout *layout, cli_array *array) {
    const isn_shape *shape = &array->shape;
    const size_t size = isn_type_size(array->type);
    const size_t word = array->type == ISONN_COMPLEX64 ? sizeof(float) : size;
    const size_t flip = layout->is_big_endian ? word - 1 : 0;
    unsigned char *to = array->buffer;
    const size_t elements = cli_array_elements(array);
    for (size_t i = 0; i < elements; i++) {
        size_t source = layout->is_fortran ? 0 : i;
        size_t rest = i;
        for (int axis = shape->rank - 1; layout->is_fortran && axis >= 0; axis--) {
            source = source * (size_t)shape->dim[axis] + rest % (size_t)shape->dim[axis];
            rest /= (size_t)shape->dim[axis];
        }
        for (size_t byte = 0; byte < size; byte++)
            to[i * size + byte] = from[source * size + (byte ^ flip)];
    }
}

isonn_status cli_parse_npy(cli_array *array) {
    npy_layout layout = {0};
    ISN_TRY(parse_header(array, &layout));
    const size_t size = isn_type_size(array->type);
    const uint64_t needed = (uint64_t)cli_array_elements(array) * size;
    const size_t present = array->mapping.size - layout.data_offset;
    CLI_REQUIRE_INPUT(needed == present, "%s: %s %s takes %" PRIu64 " bytes, and it has %zu",
                      needed > present ? "is cut short" : "has bytes to spare",
                      isn_type_name(array->type), isn_shape_text(&array->shape).text, needed,
                      present);
    array->data = array->mapping.data + layout.data_offset;
    array->bytes = present;
    if (!layout.is_fortran && !layout.is_big_endian && layout.data_offset % size == 0)
        return ISONN_OK;

    cli_array file = *array;
    const isonn_status status = cli_array_create(file.type, &file.shape, array);
    if (status == ISONN_OK)
        copy_in_c_order(file.data, &layout, array);
    cli_array_release(&file);
    return status;
}

void cli_write_npy_header(FILE *stream, isonn_type type, const int64_t *shape, int rank) {
    char header[2 * sizeof(isn_shape_string) + HEADER_ALIGNMENT];
    type = cli_npy_type(type);
    int length = sprintf(header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                         isn_type_size(type) == 1 ? '|' : '<', type_codes[type]);
    for (int axis = 0; axis < rank; axis++)
        length += sprintf(header + length, "%s%" PRId64, axis ? ", " : "", shape[axis]);
    length += sprintf(header + length, "%s), }", rank == 1 ? "," : "");
    const size_t start = MAGIC_LENGTH + 4;
    const int padded = (int)(isn_round_up(start + (size_t)length + 1, HEADER_ALIGNMENT) - start);
    (void)fprintf(stream, MAGIC "%c%c%c%c%-*s\n", 1, 0, padded & 0xff, padded >> 8, padded - 1,
                  header);
}

void cli_write_npy_values(FILE *stream, const cli_array *array) {
    const isonn_type type = cli_npy_type(array->type);
    if (type == array->type) {
        if (array->bytes > 0)
            (void)fwrite(array->data, 1, array->bytes, stream);
        return;
    }
    const size_t elements = cli_array_elements(array);
    for (size_t i = 0; i < elements; i++) {
        float widened = 0;
        isn_store_real(type, &widened, 0, isn_load_real(array->type, array->data, i));
        (void)fwrite(&widened, isn_type_size(type), 1, stream);
    }
}

isonn_status cli_write_npy(cli_call *call, const char *path, const cli_array *array) {
    FILE *stream = NULL;
    ISN_TRY(cli_create_file(call, path, &stream));
    cli_write_npy_header(stream, array->type, array->shape.dim, array->shape.rank);
    cli_write_npy_values(stream, array);
    return cli_close_file(call, stream);
}
