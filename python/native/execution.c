/* The Execution type: its life, its ports' descriptions and its state. */
#include "execution.h"

static PyTypeObject *execution_type;

bool py_execution_check_idle(const py_execution *self) {
    if (!self->is_busy)
        return true;
    /* Raising runs Python code, during which the other thread may finish. */
    py_raise(ISONN_ERROR_STATE, "the execution is running: wait for it first");
    return false;
}

static void destroy(PyObject *object) {
    py_execution *self = (py_execution *)object;
    isonn_execution_release(self->execution);
    for (size_t i = 0; i < self->input_count + self->output_count; i++) {
        PyBuffer_Release(&self->inputs[i].view);
        Py_XDECREF(self->inputs[i].dtype);
        Py_XDECREF(self->inputs[i].planned);
    }
    PyMem_Free(self->inputs);
    Py_XDECREF(self->observed);
    Py_XDECREF(self->program);
    PyObject_Free(object);
    Py_DECREF((PyObject *)execution_type);
}

/* Ports count through the inputs, and then the outputs. */
static bool describe_port(const py_execution *self, size_t port, isonn_tensor_info *info) {
    *info = (isonn_tensor_info){.struct_size = sizeof *info};
    return py_check(port < self->input_count
                        ? isonn_input_info(self->execution, port, info)
                        : isonn_output_info(self->execution, port - self->input_count, info));
}

static bool open_ports(py_execution *self) {
    const size_t inputs = isonn_input_count(self->execution);
    const size_t outputs = isonn_output_count(self->execution);
    if (!(self->inputs = PyMem_Calloc(inputs + outputs + 1, sizeof(py_port))))
        return PyErr_NoMemory() != NULL;
    self->outputs = self->inputs + inputs;
    self->input_count = inputs;
    self->output_count = outputs;
    isonn_tensor_info info;
    for (size_t i = 0; i < inputs + outputs; i++)
        if (!describe_port(self, i, &info) || !py_port_open(&self->inputs[i], &info))
            return false;
    return true;
}

PyObject *py_execution_create(PyObject *module, PyObject *arguments) {
    (void)module;
    isonn_execution_options options = {.struct_size = sizeof options};
    PyObject *capsule;
    py_execution *other = NULL;
    unsigned long long timeout_ns;
    if (!PyArg_ParseTuple(arguments, "OzK|O!", &capsule, &options.signature, &timeout_ns,
                          execution_type, &other))
        return NULL;
    options.timeout_ns = timeout_ns;
    options.share_state = other ? other->execution : NULL;
    isonn_program *program = PyCapsule_GetPointer(capsule, PY_PROGRAM);
    PyObject *object = program ? PyType_GenericAlloc(execution_type, 0) : NULL;
    if (!object)
        return NULL;
    py_execution *self = (py_execution *)object;
    self->program = Py_NewRef(capsule);
    PyThreadState *thread = py_leave();
    const isonn_status status = isonn_execution_create(program, &options, &self->execution);
    py_return(thread);
    if (!py_check(status) || !open_ports(self))
        Py_CLEAR(object);
    return object;
}

static PyObject *describe_ports(const py_execution *self, size_t first, size_t count) {
    PyObject *list = PyList_New(0);
    isonn_tensor_info info;
    for (size_t i = first; list && i < first + count; i++)
        if (!py_execution_check_idle(self) || !describe_port(self, i, &info) ||
            !py_append(list, py_describe(&info)))
            Py_CLEAR(list);
    return list;
}

static PyObject *inputs(PyObject *object, PyObject *unused) {
    (void)unused;
    const py_execution *self = (py_execution *)object;
    return describe_ports(self, 0, self->input_count);
}

static PyObject *outputs(PyObject *object, PyObject *unused) {
    (void)unused;
    const py_execution *self = (py_execution *)object;
    return describe_ports(self, self->input_count, self->output_count);
}

static PyObject *none_if(bool has_succeeded) {
    return has_succeeded ? Py_NewRef(Py_None) : NULL;
}

static PyObject *reshape(PyObject *object, PyObject *arguments) {
    py_execution *self = (py_execution *)object;
    Py_ssize_t index;
    isonn_shape shape;
    return none_if(PyArg_ParseTuple(arguments, "nO&", &index, py_to_shape, &shape) &&
                   py_execution_check_idle(self) &&
                   py_execution_reshape(self, (size_t)index, &shape));
}

static PyObject *prepare(PyObject *object, PyObject *unused) {
    (void)unused;
    py_execution *self = (py_execution *)object;
    if (!py_execution_check_idle(self))
        return NULL;
    self->is_busy = true;
    const bool is_planned = py_execution_plan(self);
    self->is_busy = false;
    return none_if(is_planned);
}

static PyObject *cancel(PyObject *object, PyObject *unused) {
    (void)unused;
    return none_if(py_check(isonn_cancel(((py_execution *)object)->execution)));
}

static PyObject *reset_state(PyObject *object, PyObject *unused) {
    (void)unused;
    const py_execution *self = (py_execution *)object;
    return none_if(py_execution_check_idle(self) && py_check(isonn_reset_state(self->execution)));
}

static PyObject *save_state(PyObject *object, PyObject *unused) {
    (void)unused;
    const py_execution *self = (py_execution *)object;
    const size_t size = isonn_program_state_size(PyCapsule_GetPointer(self->program, PY_PROGRAM));
    PyObject *saved = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (saved && !(py_execution_check_idle(self) &&
                   py_check(isonn_save_state(self->execution, PyBytes_AsString(saved), size))))
        Py_CLEAR(saved);
    return saved;
}

static PyObject *restore_state(PyObject *object, PyObject *saved) {
    const py_execution *self = (py_execution *)object;
    char *data;
    Py_ssize_t size;
    return none_if(PyBytes_AsStringAndSize(saved, &data, &size) == 0 &&
                   py_execution_check_idle(self) &&
                   py_check(isonn_restore_state(self->execution, data, (size_t)size)));
}

static PyObject *transfer(const py_execution *self, PyObject *arguments, bool is_writing) {
    const char *name;
    Py_buffer view;
    if (!PyArg_ParseTuple(arguments, is_writing ? "sy*" : "sw*", &name, &view))
        return NULL;
    const size_t size = (size_t)view.len;
    const bool is_done =
        py_execution_check_idle(self) &&
        py_check(is_writing ? isonn_write_tensor(self->execution, name, view.buf, size)
                            : isonn_read_tensor(self->execution, name, view.buf, size));
    PyBuffer_Release(&view);
    return none_if(is_done);
}

static PyObject *read_variable(PyObject *object, PyObject *arguments) {
    return transfer((py_execution *)object, arguments, false);
}

static PyObject *write_variable(PyObject *object, PyObject *arguments) {
    return transfer((py_execution *)object, arguments, true);
}

static isonn_status keep_outputs(void *dict, const isonn_node_event *event) {
    const PyGILState_STATE gil = PyGILState_Ensure();
    bool is_kept = true;
    for (size_t i = 0; is_kept && i < event->output_count; i++) {
        const isonn_tensor_info *info = event->outputs[i];
        if (!info || !info->name || !info->data)
            continue;
        PyObject *name = py_text(info->name);
        PyObject *value =
            name ? Py_BuildValue("Ny#", py_shape(info), info->data, (Py_ssize_t)info->bytes) : NULL;
        is_kept = value && PyDict_SetItem(dict, name, value) == 0;
        Py_XDECREF(value);
        Py_XDECREF(name);
    }
    PyGILState_Release(gil);
    return is_kept ? ISONN_OK : ISONN_ERROR_MEMORY;
}

static PyObject *observe(PyObject *object, PyObject *unused) {
    (void)unused;
    py_execution *self = (py_execution *)object;
    if (!self->observed && !(self->observed = PyDict_New()))
        return NULL;
    if (!py_execution_check_idle(self) ||
        !py_check(isonn_set_observer(self->execution, keep_outputs, self->observed)))
        return NULL;
    return Py_NewRef(self->observed);
}

static PyMethodDef methods[] = {
    {"run", py_execution_run, METH_O},
    {"run_into", py_execution_run_into, METH_VARARGS},
    {"start", py_execution_start, METH_O},
    {"wait", py_execution_wait, METH_VARARGS},
    {"collect", py_execution_collect, METH_NOARGS},
    {"cancel", cancel, METH_NOARGS},
    {"inputs", inputs, METH_NOARGS},
    {"outputs", outputs, METH_NOARGS},
    {"reshape", reshape, METH_VARARGS},
    {"prepare", prepare, METH_NOARGS},
    {"reset_state", reset_state, METH_NOARGS},
    {"save_state", save_state, METH_NOARGS},
    {"restore_state", restore_state, METH_O},
    {"read_variable", read_variable, METH_VARARGS},
    {"write_variable", write_variable, METH_VARARGS},
    {"observe", observe, METH_NOARGS},
    {NULL},
};

bool py_execution_initialize(void) {
    /* CPython keeps functions as `void *`, which POSIX allows and ISO C does not. */
    PyType_Slot slots[] = {
        {Py_tp_dealloc, __extension__(void *) destroy}, {Py_tp_methods, methods}, {0}};
    PyType_Spec spec = {"isonn._native.Execution", sizeof(py_execution), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    execution_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return execution_type != NULL;
}
