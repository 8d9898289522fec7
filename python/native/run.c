/* One run: bind the caller's arrays and new ones for the outputs, run, and let go of them all. */
#include "execution.h"

#include <string.h>

static PyObject *numpy_empty;

static char kind_of_format(const char *format) {
    if (!format)
        return 'u';
    format += format[0] == '@' || format[0] == '=' || format[0] == (PY_LITTLE_ENDIAN ? '<' : '>');
    if (strcmp(format, "Zf") == 0)
        return 'c';
    if (!format[0] || format[1])
        return 0;
    if (strchr("efd", format[0]))
        return 'f';
    if (strchr("bhilq", format[0]))
        return 'i';
    if (strchr("BHILQ", format[0]))
        return 'u';
    return format[0] == '?' ? 'b' : 0;
}

bool py_port_open(py_port *port, const isonn_tensor_info *info) {
    if (isonn_type_bits(info->type) < CHAR_BIT) {
        PyErr_Format(PyExc_NotImplementedError, "\"%s\" is %s, which numpy cannot hold", info->name,
                     isonn_type_name(info->type));
        return false;
    }
    const char *name = isonn_type_name(info->type == ISONN_BFLOAT16 ? ISONN_UINT16 : info->type);
    port->kind = name[0];
    port->item_size = (Py_ssize_t)(isonn_type_bits(info->type) / CHAR_BIT);
    port->shape.rank = ISONN_UNKNOWN;
    PyObject *numpy = PyImport_ImportModule("numpy");
    if (numpy && !numpy_empty)
        numpy_empty = PyObject_GetAttrString(numpy, "empty");
    if (numpy && numpy_empty)
        port->dtype = PyObject_CallMethod(numpy, "dtype", "s", name);
    Py_XDECREF(numpy);
    return port->dtype != NULL;
}

/* Holds `array` if it is dense and of the port's type. Sets no exception. */
static bool hold(py_port *port, PyObject *array, int flags) {
    Py_buffer *view = &port->view;
    if (PyObject_GetBuffer(array, view, flags | PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)) {
        PyErr_Clear();
        view->obj = NULL;
        return false;
    }
    if (view->itemsize == port->item_size && view->ndim <= ISONN_MAX_RANK &&
        kind_of_format(view->format) == port->kind)
        return true;
    PyBuffer_Release(view);
    return false;
}

static bool has_latest_shape(const py_port *port) {
    bool is_same = port->view.ndim == port->shape.rank;
    for (int axis = 0; is_same && axis < port->shape.rank; axis++)
        is_same = port->view.shape[axis] == port->shape.dim[axis];
    return is_same;
}

static isonn_buffer buffer_of(const py_port *port) {
    static max_align_t nothing;
    return (isonn_buffer){.struct_size = sizeof(isonn_buffer),
                          .data = port->view.len ? port->view.buf : &nothing,
                          .size = (size_t)port->view.len};
}

bool py_execution_reshape(py_execution *self, size_t index, const isonn_shape *shape) {
    isonn_tensor_info before = {.struct_size = sizeof before};
    if (!py_check(isonn_input_info(self->execution, index, &before)) ||
        !py_check(isonn_set_input_shape(self->execution, index, shape->rank, shape->dim)))
        return false;
    self->inputs[index].shape = *shape;
    self->is_planned &= before.rank == shape->rank &&
                        !memcmp(before.shape, shape->dim, (size_t)shape->rank * sizeof(int64_t));
    return true;
}

/* Asks before any run at these shapes, when an output has a shape only if it is certain. */
bool py_execution_plan(py_execution *self) {
    if (self->is_planned)
        return true;
    py_forget_fallback();
    PyThreadState *thread = py_leave();
    const isonn_status status = isonn_prepare(self->execution);
    py_return(thread);
    if (!py_check(status) || !py_warn_of_fallback())
        return false;
    for (size_t i = 0; i < self->output_count; i++) {
        py_port *port = &self->outputs[i];
        isonn_tensor_info info = {.struct_size = sizeof info};
        if (!py_check(isonn_output_info(self->execution, i, &info)))
            return false;
        bool is_known = info.rank != ISONN_UNKNOWN;
        port->shape.rank = info.rank;
        for (int axis = 0; axis < info.rank; axis++) {
            port->shape.dim[axis] = info.shape[axis];
            is_known &= info.shape[axis] != ISONN_UNKNOWN;
        }
        Py_CLEAR(port->planned);
        if (is_known && !(port->planned = py_shape(&info)))
            return false;
    }
    self->is_planned = true;
    return true;
}

static bool hold_new_array(py_port *port, PyObject *shape) {
    PyObject *array = PyObject_CallFunctionObjArgs(numpy_empty, shape, port->dtype, NULL);
    const bool is_held = array && PyObject_GetBuffer(array, &port->view, PyBUF_WRITABLE) == 0;
    Py_XDECREF(array);
    return is_held;
}

static bool bind_input(py_execution *self, size_t index) {
    const py_port *port = &self->inputs[index];
    if (!has_latest_shape(port)) {
        isonn_shape shape = {.rank = port->view.ndim};
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dim[axis] = port->view.shape[axis];
        if (!py_execution_reshape(self, index, &shape))
            return false;
    }
    const isonn_buffer buffer = buffer_of(port);
    return py_check(isonn_bind_input(self->execution, index, &buffer));
}

/* Uses `offered`, which may be NULL, if it fits. */
static bool bind_output(py_execution *self, size_t index, PyObject *offered) {
    py_port *port = &self->outputs[index];
    if (!port->planned)
        return true;
    if (offered && hold(port, offered, PyBUF_WRITABLE) && !has_latest_shape(port))
        PyBuffer_Release(&port->view);
    if (!port->view.obj && !hold_new_array(port, port->planned))
        return false;
    const isonn_buffer buffer = buffer_of(port);
    return py_check(isonn_bind_output(self->execution, index, &buffer));
}

static void let_go(py_execution *self) {
    for (size_t i = 0; i < self->input_count; i++)
        (void)isonn_bind_input(self->execution, i, NULL);
    for (size_t i = 0; i < self->output_count; i++)
        (void)isonn_bind_output(self->execution, i, NULL);
    for (size_t i = 0; i < self->input_count + self->output_count; i++)
        PyBuffer_Release(&self->inputs[i].view);
    self->is_busy = false;
}

/* Makes the execution busy and ready to run. Fails without an exception if `inputs` is not one
 * suitable array for each input: Python then converts them, or says what is wrong. */
static bool begin(py_execution *self, PyObject *inputs, PyObject *outputs) {
    if (!py_execution_check_idle(self) || PyTuple_Size(inputs) != (Py_ssize_t)self->input_count)
        return false;
    self->is_busy = true;
    bool is_ready = true;
    for (size_t i = 0; is_ready && i < self->input_count; i++)
        is_ready = hold(&self->inputs[i], PyTuple_GetItem(inputs, (Py_ssize_t)i), 0);
    for (size_t i = 0; is_ready && i < self->input_count; i++)
        is_ready = bind_input(self, i);
    is_ready = is_ready && py_execution_plan(self);
    const size_t offered = outputs ? (size_t)PyTuple_Size(outputs) : 0;
    for (size_t i = 0; is_ready && i < self->output_count; i++)
        is_ready =
            bind_output(self, i, i < offered ? PyTuple_GetItem(outputs, (Py_ssize_t)i) : NULL);
    if (!is_ready)
        let_go(self);
    return is_ready;
}

static bool copy_output(py_execution *self, size_t index) {
    py_port *port = &self->outputs[index];
    isonn_tensor_info info = {.struct_size = sizeof info};
    PyObject *shape =
        py_check(isonn_output_info(self->execution, index, &info)) ? py_shape(&info) : NULL;
    const bool is_held = shape && hold_new_array(port, shape);
    Py_XDECREF(shape);
    return is_held && py_check(isonn_read_output(self->execution, index, port->view.buf,
                                                 (size_t)port->view.len));
}

static PyObject *finish(py_execution *self, isonn_status status) {
    PyObject *outputs = py_check(status) ? PyTuple_New((Py_ssize_t)self->output_count) : NULL;
    for (size_t i = 0; outputs && i < self->output_count; i++) {
        const py_port *port = &self->outputs[i];
        if ((!port->planned && !copy_output(self, i)) ||
            PyTuple_SetItem(outputs, (Py_ssize_t)i, Py_NewRef(port->view.obj)))
            Py_CLEAR(outputs);
    }
    let_go(self);
    return outputs;
}

static PyObject *run(py_execution *self, PyObject *inputs, PyObject *outputs) {
    if (!begin(self, inputs, outputs))
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    PyThreadState *thread = py_leave();
    const isonn_status status = isonn_run(self->execution);
    py_return(thread);
    return finish(self, status);
}

PyObject *py_execution_run(PyObject *object, PyObject *inputs) {
    return run((py_execution *)object, inputs, NULL);
}

PyObject *py_execution_run_into(PyObject *object, PyObject *arguments) {
    PyObject *inputs, *outputs;
    if (!PyArg_ParseTuple(arguments, "OO!", &inputs, &PyTuple_Type, &outputs))
        return NULL;
    return run((py_execution *)object, inputs, outputs);
}

PyObject *py_execution_start(PyObject *object, PyObject *inputs) {
    py_execution *self = (py_execution *)object;
    if (!begin(self, inputs, NULL))
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_False);
    self->is_started = py_check(isonn_start(self->execution, NULL, NULL));
    if (self->is_started)
        Py_RETURN_TRUE;
    let_go(self);
    return NULL;
}

PyObject *py_execution_wait(PyObject *object, PyObject *arguments) {
    const py_execution *self = (py_execution *)object;
    unsigned long long nanoseconds;
    if (!PyArg_ParseTuple(arguments, "K", &nanoseconds))
        return NULL;
    if (!self->is_started)
        Py_RETURN_TRUE;
    PyThreadState *thread = py_leave();
    const isonn_status status = isonn_wait(self->execution, nanoseconds);
    py_return(thread);
    return PyBool_FromLong(status != ISONN_PENDING);
}

PyObject *py_execution_collect(PyObject *object, PyObject *unused) {
    (void)unused;
    py_execution *self = (py_execution *)object;
    const isonn_status status = self->is_started ? isonn_wait(self->execution, 0) : ISONN_PENDING;
    if (status == ISONN_PENDING)
        return py_raise(ISONN_ERROR_STATE, "there is no finished run to collect");
    self->is_started = false;
    return finish(self, status);
}
