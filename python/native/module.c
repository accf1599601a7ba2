// gennc._native: the C API as methods of a Handle. _native.pyi describes them.
#include "handle.h"
#include "values.h"

#include <dlfcn.h>

static PyObject *none_if(bool succeeded) {
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

// For a call whose only argument is a name.
static int blame_name(gennc_status status) {
    return status == GENNC_ERROR_ARGUMENT ? UNKNOWN_NAME : (int)status;
}

static PyObject *step(Handle *self, PyObject *count) {
    const long long steps = PyLong_AsLongLong(count);
    if (steps == -1 && PyErr_Occurred()) return NULL;
    return none_if(take_steps(self, (uint64_t)steps));
}

static PyObject *update(Handle *self, PyObject *arguments) {
    const char *group;
    return none_if(PyArg_ParseTuple(arguments, "s:update", &group) && enter(self) &&
                   leave(self, self->api.update(self->sim, group)));
}

static PyObject *run(Handle *self, PyObject *Py_UNUSED(arguments)) {
    return none_if(perform_run_block(self));
}

static PyObject *flush(Handle *self, PyObject *Py_UNUSED(arguments)) {
    return none_if(flush_simulation(self));
}

static PyObject *checkpoint(Handle *self, PyObject *arguments) {
    const char *path = NULL;
    return none_if(PyArg_ParseTuple(arguments, "|y:checkpoint", &path) && enter(self) &&
                   leave(self, self->api.checkpoint(self->sim, path)));
}

static PyObject *close_handle(Handle *self, PyObject *Py_UNUSED(arguments)) {
    return none_if(close_simulation(self));
}

static PyObject *get_time(Handle *self, PyObject *Py_UNUSED(arguments)) {
    if (!enter(self)) return NULL;
    const double time = self->api.time(self->sim);
    leave(self, GENNC_OK);
    return PyFloat_FromDouble(time);
}

static PyObject *set_time(Handle *self, PyObject *arguments) {
    double time;
    return none_if(PyArg_ParseTuple(arguments, "d:time", &time) && enter(self) &&
                   leave(self, self->api.set_time(self->sim, time)));
}

// Only for a handle that no other thread has yet, as the names belong to the simulation.
static PyObject *list_names(Handle *self) {
    PyObject *names = PyList_New(0);
    const char *name;
    for (size_t i = 0; names && (name = self->api.name(self->sim, i)); i++) {
        PyObject *text = PyUnicode_FromString(name);
        if (!text || PyList_Append(names, text) < 0) Py_CLEAR(names);
        Py_XDECREF(text);
    }
    return names;
}

static PyObject *describe(Handle *self, PyObject *arguments) {
    const char *name;
    gennc_info info;
    if (!PyArg_ParseTuple(arguments, "s:describe", &name) || !enter(self) ||
        !leave(self, blame_name(self->api.describe(self->sim, name, &info))))
        return NULL;
    return describe_to_python(&info);
}

typedef enum { READ, WRITE } Direction;

// The shape is checked under the same lock as the copy, since another thread may change it.
static int copy_if_fitting(Handle *self, const char *name, const Values *values,
                           Direction direction, bool *fits) {
    gennc_info info;
    const gennc_status status = self->api.describe(self->sim, name, &info);
    if (status) return blame_name(status);
    const bool is_flat = values->view.ndim == 1;
    *fits = has_shape(values, &info) ||
            (is_flat && (direction == WRITE || values->count == info.count));
    if (!*fits) return GENNC_OK;
    return direction == READ
               ? self->api.get(self->sim, name, values->type, values->view.buf, values->count)
               : self->api.set(self->sim, name, values->type, values->view.buf, values->count);
}

static PyObject *transfer(Handle *self, PyObject *arguments, Direction direction) {
    const char *name;
    PyObject *object;
    Values values;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &object)) return NULL;
    if (!borrow_values(&values, object, direction == READ)) Py_RETURN_FALSE;
    bool fits = false;
    const bool succeeded =
        enter(self) && leave(self, copy_if_fitting(self, name, &values, direction, &fits));
    PyBuffer_Release(&values.view);
    return succeeded ? PyBool_FromLong(fits) : NULL;
}

static PyObject *read_variable(Handle *self, PyObject *arguments) {
    return transfer(self, arguments, READ);
}

static PyObject *write_variable(Handle *self, PyObject *arguments) {
    return transfer(self, arguments, WRITE);
}

static PyObject *spike_count(Handle *self, PyObject *arguments) {
    const char *name;
    size_t count;
    if (!PyArg_ParseTuple(arguments, "s:spike_count", &name) || !enter(self) ||
        !leave(self, blame_name(self->api.spike_count(self->sim, name, &count))))
        return NULL;
    return PyLong_FromSize_t(count);
}

static PyObject *read_spikes(Handle *self, PyObject *arguments) {
    const char *name;
    Py_buffer spikes;
    Py_ssize_t first;
    if (!PyArg_ParseTuple(arguments, "sw*n:spikes", &name, &spikes, &first)) return NULL;
    const size_t count = (size_t)spikes.len / sizeof(gennc_spike);
    const bool succeeded =
        enter(self) &&
        leave(self, self->api.get_spikes(self->sim, name, spikes.buf, (size_t)first, count));
    PyBuffer_Release(&spikes);
    return none_if(succeeded);
}

static void deallocate(Handle *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    if (self->sim) self->api.destroy(self->sim);
    PyObject_Free(self);
    Py_DECREF((PyObject *)type);
}

static PyMethodDef handle_methods[] = {
    {"step", (PyCFunction)step, METH_O, NULL},
    {"update", (PyCFunction)update, METH_VARARGS, NULL},
    {"run", (PyCFunction)run, METH_NOARGS, NULL},
    {"flush", (PyCFunction)flush, METH_NOARGS, NULL},
    {"checkpoint", (PyCFunction)checkpoint, METH_VARARGS, NULL},
    {"close", (PyCFunction)close_handle, METH_NOARGS, NULL},
    {"time", (PyCFunction)get_time, METH_NOARGS, NULL},
    {"set_time", (PyCFunction)set_time, METH_VARARGS, NULL},
    {"describe", (PyCFunction)describe, METH_VARARGS, NULL},
    {"read", (PyCFunction)read_variable, METH_VARARGS, NULL},
    {"write", (PyCFunction)write_variable, METH_VARARGS, NULL},
    {"spike_count", (PyCFunction)spike_count, METH_VARARGS, NULL},
    {"read_spikes", (PyCFunction)read_spikes, METH_VARARGS, NULL},
    {0},
};

static PyType_Spec handle_spec = {
    .name = "gennc._native.Handle",
    .basicsize = sizeof(Handle),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, deallocate}, {Py_tp_methods, handle_methods}, {0}},
};

static PyTypeObject *handle_type;

static PyObject *open_handle(const char *path, const char *entry, const gennc_options *options) {
    Library api;
    if (!open_library(&api, path, entry)) return none_if(raise_failure(GENNC_ERROR_IO, dlerror()));
    Handle *self = (Handle *)PyType_GenericAlloc(handle_type, 0);
    if (!self) return NULL;
    self->api = api;
    self->lock = self->next_in_line = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    PyObject *created =
        create_simulation(self, options) ? Py_BuildValue("ON", self, list_names(self)) : NULL;
    Py_DECREF((PyObject *)self);
    return created;
}

static bool borrow_array(PyObject *pair, gennc_array *array, Values *values) {
    PyObject *object;
    if (!PyArg_ParseTuple(pair, "sO", &array->name, &object)) return false;
    if (!borrow_values(values, object, false))
        return raise_failure(GENNC_ERROR_ARGUMENT, "an array must hold contiguous numbers");
    *array = (gennc_array){array->name, values->type, values->view.buf, values->count};
    return true;
}

static PyObject *open_with_arrays(const char *path, const char *entry, gennc_options options,
                                  PyObject *pairs) {
    const size_t count = (size_t)PyTuple_Size(pairs);
    gennc_array *arrays = PyMem_Calloc(count, sizeof *arrays);
    Values *values = PyMem_Calloc(count, sizeof *values);
    if (!arrays || !values) PyErr_NoMemory();
    size_t borrowed = 0;
    while (arrays && values && borrowed < count &&
           borrow_array(PyTuple_GetItem(pairs, (Py_ssize_t)borrowed), &arrays[borrowed],
                        &values[borrowed]))
        borrowed++;
    options.arrays = arrays;
    options.array_count = count;
    PyObject *created = PyErr_Occurred() ? NULL : open_handle(path, entry, &options);
    while (borrowed > 0)
        PyBuffer_Release(&values[--borrowed].view);
    PyMem_Free(arrays);
    PyMem_Free(values);
    return created;
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path, *entry;
    PyObject *seed, *pairs;
    int overwrite, resume;
    gennc_options options = {0};
    if (!PyArg_ParseTuple(arguments, "ysIOyppO!|y:create", &path, &entry, &options.threads, &seed,
                          &options.results, &overwrite, &resume, &PyTuple_Type, &pairs,
                          &options.checkpoint))
        return NULL;
    options.overwrite = overwrite;
    options.resume = resume;
    options.has_seed = seed != Py_None;
    if (options.has_seed) options.seed = PyLong_AsUnsignedLongLong(seed);
    return PyErr_Occurred() ? NULL : open_with_arrays(path, entry, options, pairs);
}

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "gennc._native",
    .m_size = -1,
    .m_methods = (PyMethodDef[]){{"create", create, METH_VARARGS, NULL}, {0}},
};

PyMODINIT_FUNC PyInit__native(void) {
    handle_type = (PyTypeObject *)PyType_FromSpec(&handle_spec);
    PyObject *module = handle_type ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddType(module, handle_type) < 0) Py_CLEAR(module);
    return module;
}
