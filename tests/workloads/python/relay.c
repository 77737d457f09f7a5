/* An extension module for any version: relay.call(f) calls f through two C functions, and
 * relay.sync(fd) calls fsync. */
#define Py_LIMITED_API 0x03090000
#include <Python.h>

static volatile int calls;

static __attribute__((noinline)) PyObject *relay_inner(PyObject *function)
{
    PyObject *result = PyObject_CallObject(function, NULL);
    calls++;
    return result;
}

static PyObject *relay_call(PyObject *module, PyObject *function)
{
    (void)module;
    PyObject *result = relay_inner(function);
    calls++;
    return result;
}

static PyObject *relay_sync(PyObject *module, PyObject *descriptor)
{
    (void)module;
    return PyLong_FromLong(fsync((int)PyLong_AsLong(descriptor)));
}

static PyMethodDef methods[] = {
    {"call", relay_call, METH_O, NULL}, {"sync", relay_sync, METH_O, NULL}, {0}};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "relay", .m_methods = methods};

PyMODINIT_FUNC PyInit_relay(void)
{
    return PyModule_Create(&module);
}
