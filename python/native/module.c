#define IMPORTS_NUMPY
#include "native.h"

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "bintally._native", .m_size = -1};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    PyMethodDef *const groups[] = {arrow_methods,  bincount_methods,  call_methods,
                                   dlpack_methods, histogram_methods, operation_methods,
                                   saved_methods};
    if (PyArray_ImportNumPyAPI() < 0)
        return NULL;
    PyObject *module =
        prepare_contexts() && prepare_scratch() ? PyModule_Create(&definition) : PyErr_NoMemory();
    for (size_t i = 0; module && i < sizeof groups / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, groups[i]) != 0)
            Py_CLEAR(module);
    if (module && PyModule_AddStringConstant(module, "version", bty_version()) != 0)
        Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    if (module)
        PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
