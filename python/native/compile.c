/* A model to C source. */
#include "native.h"

#include "isonn/compile.h"

static PyObject *describe_code(const isonn_code *code) {
    isonn_code_info info = {.struct_size = sizeof info};
    if (!py_check(isonn_code_describe(code, &info)))
        return NULL;
    return Py_BuildValue("NNnnnN", py_text_list(info.file_names, info.file_count),
                         py_text_list(info.file_texts, info.file_count),
                         (Py_ssize_t)info.arena_bytes, (Py_ssize_t)info.state_bytes,
                         (Py_ssize_t)info.constant_bytes, py_text(info.report));
}

PyObject *py_compile(PyObject *module, PyObject *arguments) {
    (void)module;
    isonn_code_options options = {.struct_size = sizeof options};
    isonn_model *model;
    Py_ssize_t ram_bytes;
    PyObject *shapes;
    if (!PyArg_ParseTuple(arguments, "O&ssnpzO", py_to_model, &model, &options.target,
                          &options.name, &ram_bytes, &options.self_test, &options.signature,
                          &shapes))
        return NULL;
    isonn_shape *shape_array = py_to_array(shapes, sizeof(isonn_shape), py_to_shape);
    if (!shape_array)
        return NULL;
    options.ram_bytes = (size_t)ram_bytes;
    options.input_shape_count = (size_t)PyTuple_Size(shapes);
    options.input_shapes = options.input_shape_count ? shape_array : NULL;
    isonn_code *code = NULL;
    PyThreadState *thread = py_leave();
    const isonn_status status = isonn_compile(model, &options, &code);
    py_return(thread);
    PyObject *result = py_check(status) ? describe_code(code) : NULL;
    isonn_code_release(code);
    PyMem_Free(shape_array);
    return result;
}
