/* A model to the bytes of a .tflite file: converted, or quantized on samples that Python gives. */
#include "native.h"

#include "isonn/quantize.h"

#include <string.h>

typedef struct sample_reader {
    PyObject *function;
    PyThreadState *thread;
} sample_reader;

static bool copy_sample(PyObject *array, const isonn_tensor_info *input) {
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_SIMPLE))
        return false;
    const bool fits = (size_t)view.len == input->bytes;
    if (!fits)
        py_raise(ISONN_ERROR_ARGUMENT, "a sample does not have its input's size");
    else if (input->bytes)
        memcpy(input->data, view.buf, input->bytes);
    PyBuffer_Release(&view);
    return fits;
}

static isonn_status read_sample(void *user, size_t sample, size_t input_index,
                                const isonn_tensor_info *input) {
    sample_reader *reader = user;
    py_return(reader->thread);
    PyObject *array = PyObject_CallFunction(reader->function, "nnN", (Py_ssize_t)sample,
                                            (Py_ssize_t)input_index, py_shape(input));
    const bool is_read = array && copy_sample(array, input);
    Py_XDECREF(array);
    reader->thread = py_leave();
    return is_read ? ISONN_OK : ISONN_ERROR_CANCELLED;
}

static PyObject *describe_layers(const isonn_tflite *tflite, size_t count) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++) {
        isonn_quantized_layer layer = {.struct_size = sizeof layer};
        if (!py_check(isonn_tflite_layer(tflite, i, &layer)) ||
            !py_append(list, Py_BuildValue("NNsNdindd", py_text(layer.op), py_text(layer.name),
                                           isonn_type_name(layer.type), py_text(layer.float_cause),
                                           (double)layer.scale, (int)layer.zero_point,
                                           (Py_ssize_t)layer.weight_bytes, layer.largest_error,
                                           layer.decibels)))
            Py_CLEAR(list);
    }
    return list;
}

/* Takes over the file, which is NULL after a failure. */
static PyObject *describe_file(isonn_status status, isonn_tflite *tflite) {
    isonn_tflite_info info = {.struct_size = sizeof info};
    PyObject *result = NULL;
    if (py_check(status) && py_check(isonn_tflite_describe(tflite, &info)))
        result = Py_BuildValue("y#NN", info.data, (Py_ssize_t)info.size,
                               describe_layers(tflite, info.layer_count),
                               py_text_list(info.inexact, info.inexact_count));
    isonn_tflite_release(tflite);
    return result;
}

PyObject *py_convert(PyObject *module, PyObject *arguments) {
    (void)module;
    isonn_convert_options options = {.struct_size = sizeof options};
    isonn_model *model;
    PyObject *shapes;
    if (!PyArg_ParseTuple(arguments, "O&zOp", py_to_model, &model, &options.signature, &shapes,
                          &options.allow_inexact))
        return NULL;
    isonn_shape *shape_array = py_to_array(shapes, sizeof(isonn_shape), py_to_shape);
    if (!shape_array)
        return NULL;
    options.input_shape_count = (size_t)PyTuple_Size(shapes);
    options.input_shapes = options.input_shape_count ? shape_array : NULL;
    isonn_tflite *tflite = NULL;
    PyThreadState *thread = py_leave();
    const isonn_status status = isonn_convert(model, &options, &tflite);
    py_return(thread);
    PyMem_Free(shape_array);
    return describe_file(status, tflite);
}

static int to_pattern(PyObject *item, void *pattern) {
    return PyArg_Parse(item, "s", pattern);
}

PyObject *py_quantize(PyObject *module, PyObject *arguments) {
    (void)module;
    sample_reader reader;
    isonn_quantize_options options = {
        .struct_size = sizeof options, .read_sample = read_sample, .user = &reader};
    isonn_model *model;
    Py_ssize_t sample_count;
    int activations, input_type, output_type, ranges;
    PyObject *layers, *shapes, *result = NULL;
    if (!PyArg_ParseTuple(arguments, "O&OniiiidIOizO", py_to_model, &model, &reader.function,
                          &sample_count, &activations, &input_type, &output_type, &ranges,
                          &options.percentile, &options.flags, &layers, &options.threads,
                          &options.signature, &shapes))
        return NULL;
    options.sample_count = (size_t)sample_count;
    options.activations = (isonn_type)activations;
    options.input_type = (isonn_type)input_type;
    options.output_type = (isonn_type)output_type;
    options.ranges = (isonn_range_method)ranges;
    const char **patterns = py_to_array(layers, sizeof(char *), to_pattern);
    isonn_shape *shape_array =
        patterns ? py_to_array(shapes, sizeof(isonn_shape), py_to_shape) : NULL;
    if (shape_array) {
        options.float_layer_count = (size_t)PyTuple_Size(layers);
        options.float_layers = patterns;
        options.input_shape_count = (size_t)PyTuple_Size(shapes);
        options.input_shapes = options.input_shape_count ? shape_array : NULL;
        isonn_tflite *tflite = NULL;
        reader.thread = py_leave();
        const isonn_status status = isonn_quantize(model, &options, &tflite);
        py_return(reader.thread);
        result = describe_file(status, tflite);
    }
    PyMem_Free(shape_array);
    PyMem_Free(patterns);
    return result;
}
