/* Loading a model, what it tells of itself, and making programs of it. */
#include "native.h"

static void release_model(PyObject *capsule) {
    isonn_model_release(PyCapsule_GetPointer(capsule, PY_MODEL));
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

PyObject *py_load(PyObject *module, PyObject *arguments) {
    (void)module;
    isonn_model_options options = {.struct_size = sizeof options, .log = py_note_fallback};
    PyObject *content;
    Py_ssize_t limit, size = 0;
    char *data = NULL;
    if (!PyArg_ParseTuple(arguments, "yOnp", &options.name, &content, &limit,
                          &options.copy_files) ||
        (content != Py_None && PyBytes_AsStringAndSize(content, &data, &size)))
        return NULL;
    options.memory_limit = (size_t)limit;
    isonn_model *model = NULL;
    PyThreadState *thread = py_leave();
    const isonn_status status = data ? isonn_model_load_memory(data, (size_t)size, &options, &model)
                                     : isonn_model_load(options.name, &options, &model);
    py_return(thread);
    PyObject *capsule = py_check(status) ? PyCapsule_New(model, PY_MODEL, release_model) : NULL;
    if (capsule)
        PyCapsule_SetContext(capsule, Py_NewRef(content));
    else
        isonn_model_release(model);
    return capsule;
}

PyObject *py_tensors(PyObject *module, PyObject *capsule) {
    (void)module;
    isonn_model *model;
    PyObject *list = py_to_model(capsule, &model) ? PyList_New(0) : NULL;
    for (size_t i = 0; list && i < isonn_model_tensor_count(model); i++) {
        isonn_tensor_info info = {.struct_size = sizeof info};
        if (!py_check(isonn_model_tensor_info(model, i, &info)) ||
            !py_append(list, py_describe(&info)))
            Py_CLEAR(list);
    }
    return list;
}

PyObject *py_constant(PyObject *module, PyObject *arguments) {
    (void)module;
    isonn_model *model;
    Py_ssize_t number;
    isonn_tensor_info info = {.struct_size = sizeof info};
    if (!PyArg_ParseTuple(arguments, "O&n", py_to_model, &model, &number) ||
        !py_check(isonn_model_tensor_info(model, (size_t)number, &info)))
        return NULL;
    return PyByteArray_FromStringAndSize(info.data, info.data ? (Py_ssize_t)info.bytes : 0);
}

PyObject *py_signatures(PyObject *module, PyObject *capsule) {
    (void)module;
    isonn_model *model;
    PyObject *list = py_to_model(capsule, &model) ? PyList_New(0) : NULL;
    for (size_t i = 0; list && i < isonn_model_signature_count(model); i++) {
        isonn_signature_info info = {.struct_size = sizeof info};
        if (!py_check(isonn_model_signature_info(model, i, &info)) ||
            !py_append(list, Py_BuildValue("NNN", py_text(info.name),
                                           py_text_list(info.input_names, info.input_count),
                                           py_text_list(info.output_names, info.output_count))))
            Py_CLEAR(list);
    }
    return list;
}

PyObject *py_metadata(PyObject *module, PyObject *capsule) {
    (void)module;
    isonn_model *model;
    PyObject *list = py_to_model(capsule, &model) ? PyList_New(0) : NULL;
    for (size_t i = 0; list && i < isonn_model_metadata_count(model); i++) {
        isonn_metadata entry = {.struct_size = sizeof entry};
        if (!py_check(isonn_model_metadata(model, i, &entry)) ||
            !py_append(list, Py_BuildValue("Ny#", py_text(entry.name), entry.data ? entry.data : "",
                                           (Py_ssize_t)entry.size)))
            Py_CLEAR(list);
    }
    return list;
}

static void release_program(PyObject *capsule) {
    isonn_program_release(PyCapsule_GetPointer(capsule, PY_PROGRAM));
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

static int to_core(PyObject *item, void *core) {
    return PyArg_Parse(item, "i", core);
}

static int to_path(PyObject *item, void *path) {
    return PyArg_Parse(item, "y", path);
}

static int to_pin(PyObject *item, void *pin) {
    isonn_pin *own = pin;
    return PyArg_ParseTuple(item, "ss", &own->op, &own->backend);
}

static PyObject *create_program(PyObject *model_capsule, const isonn_program_options *options) {
    isonn_model *model;
    if (!py_to_model(model_capsule, &model))
        return NULL;
    isonn_program *program = NULL;
    py_forget_fallback();
    PyThreadState *thread = py_leave();
    const isonn_status status = isonn_program_create(model, options, &program);
    py_return(thread);
    PyObject *capsule = py_check(status) && py_warn_of_fallback()
                            ? PyCapsule_New(program, PY_PROGRAM, release_program)
                            : NULL;
    if (capsule)
        PyCapsule_SetContext(capsule, Py_NewRef(model_capsule));
    else
        isonn_program_release(program);
    return capsule;
}

PyObject *py_program(PyObject *module, PyObject *arguments) {
    (void)module;
    isonn_program_options options = {.struct_size = sizeof options};
    PyObject *model, *cores, *plugins, *pins, *shapes, *capsule = NULL;
    if (!PyArg_ParseTuple(arguments, "OzzziIOOOOz", &model, &options.backend, &options.isa,
                          &options.device, &options.threads, &options.flags, &cores, &plugins,
                          &pins, &shapes, &options.shaped_signature))
        return NULL;
    int *core_array = py_to_array(cores, sizeof(int), to_core);
    const char **paths = core_array ? py_to_array(plugins, sizeof(char *), to_path) : NULL;
    isonn_pin *pin_array = paths ? py_to_array(pins, sizeof(isonn_pin), to_pin) : NULL;
    isonn_shape *shape_array =
        pin_array ? py_to_array(shapes, sizeof(isonn_shape), py_to_shape) : NULL;
    if (shape_array) {
        options.core_count = (size_t)PyTuple_Size(cores);
        options.cores = options.core_count ? core_array : NULL;
        options.plugin_count = (size_t)PyTuple_Size(plugins);
        options.plugins = paths;
        options.pin_count = (size_t)PyTuple_Size(pins);
        options.pins = pin_array;
        options.input_shape_count = (size_t)PyTuple_Size(shapes);
        options.input_shapes = options.input_shape_count ? shape_array : NULL;
        capsule = create_program(model, &options);
    }
    PyMem_Free(shape_array);
    PyMem_Free(pin_array);
    PyMem_Free(paths);
    PyMem_Free(core_array);
    return capsule;
}
