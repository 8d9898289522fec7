/* An execution that runs on the memory of Python's arrays. Between runs it is bound to nothing, and
 * no array ever points into it, so each may outlive the other. */
#ifndef ISN_PYTHON_EXECUTION_H
#define ISN_PYTHON_EXECUTION_H

#include "native.h"

typedef struct py_port {
    char kind; /* numpy's letter for the kind of element */
    Py_ssize_t item_size;
    PyObject *dtype;
    isonn_shape shape; /* an input's latest, or an output's planned one */
    PyObject *planned; /* an output's shape as a tuple; NULL if only a run can tell */
    Py_buffer view;    /* of the array that is bound; `obj` is NULL if there is none */
} py_port;

typedef struct py_execution {
    PyObject base;
    isonn_execution *execution;
    PyObject *program;
    PyObject *observed;        /* a dict that the observer fills, or NULL */
    py_port *inputs, *outputs; /* one array */
    size_t input_count, output_count;
    bool is_planned;
    /* The GIL guards these. A started execution stays busy until its outputs are collected. */
    bool is_busy, is_started;
} py_execution;

/* execution.c */
bool py_execution_check_idle(const py_execution *self);

/* run.c */
bool py_port_open(py_port *port, const isonn_tensor_info *info);
bool py_execution_reshape(py_execution *self, size_t index, const isonn_shape *shape);
bool py_execution_plan(py_execution *self);
PyObject *py_execution_run(PyObject *object, PyObject *inputs);
PyObject *py_execution_run_into(PyObject *object, PyObject *arguments);
PyObject *py_execution_start(PyObject *object, PyObject *inputs);
PyObject *py_execution_wait(PyObject *object, PyObject *arguments);
PyObject *py_execution_collect(PyObject *object, PyObject *unused);

#endif
