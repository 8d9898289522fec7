/* Names, shapes and descriptions, to and from Python's values. */
#include "native.h"

#include <string.h>

PyObject *py_text(const char *text) {
    if (!text)
        Py_RETURN_NONE;
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
}

bool py_append(PyObject *list, PyObject *item) {
    const bool is_appended = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return is_appended;
}

PyObject *py_text_list(const char *const *texts, size_t count) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        if (!py_append(list, py_text(texts ? texts[i] : NULL)))
            Py_CLEAR(list);
    return list;
}

PyObject *py_shape(const isonn_tensor_info *info) {
    if (info->rank == ISONN_UNKNOWN)
        Py_RETURN_NONE;
    PyObject *tuple = PyTuple_New(info->rank);
    for (int axis = 0; tuple && axis < info->rank; axis++) {
        PyObject *size = PyLong_FromLongLong(info->shape[axis]);
        if (!size || PyTuple_SetItem(tuple, axis, size))
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *bytes_of(const void *data, size_t size) {
    return PyBytes_FromStringAndSize(data ? data : "", data ? (Py_ssize_t)size : 0);
}

/* Each dimension's size, or else its name, or else None. */
static PyObject *stated_shape(const isonn_tensor_info *info) {
    if (!info->stated_shape)
        Py_RETURN_NONE;
    PyObject *tuple = PyTuple_New(info->stated_rank);
    for (int axis = 0; tuple && axis < info->stated_rank; axis++) {
        const int64_t size = info->stated_shape[axis];
        PyObject *item =
            size == ISONN_UNKNOWN ? py_text(info->stated_names[axis]) : PyLong_FromLongLong(size);
        if (!item || PyTuple_SetItem(tuple, axis, item))
            Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *py_describe(const isonn_tensor_info *info) {
    return Py_BuildValue(
        "NsNNNiiinN", py_text(info->name ? info->name : ""), isonn_type_name(info->type),
        py_shape(info), bytes_of(info->scales, info->scale_count * sizeof(float)),
        bytes_of(info->zero_points, info->scale_count * sizeof(int32_t)), info->scale_axis,
        (int)info->layout, (int)info->role, (Py_ssize_t)info->number, stated_shape(info));
}

int py_to_model(PyObject *capsule, void *model) {
    return (*(isonn_model **)model = PyCapsule_GetPointer(capsule, PY_MODEL)) != NULL;
}

int py_to_shape(PyObject *tuple, void *shape) {
    isonn_shape *own = shape;
    const Py_ssize_t rank = PyTuple_Size(tuple);
    if (rank > ISONN_MAX_RANK)
        PyErr_Format(PyExc_ValueError, "shape %R has over %d dimensions", tuple, ISONN_MAX_RANK);
    if (PyErr_Occurred())
        return 0;
    own->rank = (int)rank;
    for (int axis = 0; axis < own->rank && !PyErr_Occurred(); axis++)
        own->dim[axis] = PyLong_AsLongLong(PyTuple_GetItem(tuple, axis));
    return !PyErr_Occurred();
}

void *py_to_array(PyObject *tuple, size_t item_size, int (*convert)(PyObject *, void *)) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0)
        return NULL;
    unsigned char *array = PyMem_Calloc((size_t)count + 1, item_size);
    if (!array)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!convert(PyTuple_GetItem(tuple, i), array + (size_t)i * item_size)) {
            PyMem_Free(array);
            return NULL;
        }
    }
    return array;
}
