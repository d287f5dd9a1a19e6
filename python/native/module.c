#define IMPORTS_NUMPY
#include "steps.h"

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "bintally._native", .m_size = -1};

/* The numbers of bintally.h that the package uses, under their names without BTY_. */
// clang-format off
#define CONSTANT(name) {#name, BTY_##name}
#define OWN(name) {#name, name}
static const struct { const char *name; long value; } constants[] = {
    CONSTANT(MAX_DIMS), CONSTANT(MAX_BINS), CONSTANT(BOOL),
    CONSTANT(AXIS_INTEGER), CONSTANT(AXIS_EVEN), CONSTANT(AXIS_LOG), CONSTANT(AXIS_EDGES),
    CONSTANT(AXIS_OPEN), CONSTANT(AXIS_PERIODIC), CONSTANT(AXIS_UNSIGNED),
    CONSTANT(UNWEIGHTED), CONSTANT(FLOAT_WEIGHTS), CONSTANT(INTEGER_WEIGHTS),
    CONSTANT(COUNTS), CONSTANT(SUMS), CONSTANT(SQUARES), CONSTANT(MEANS),
    CONSTANT(READ_FLOW), CONSTANT(READ_CUMULATIVE), CONSTANT(ONLY_FINITE), CONSTANT(KEEP_NAN),
    CONSTANT(MODE_WRAP), CONSTANT(MODE_REFLECT), CONSTANT(MODE_MIRROR), CONSTANT(MODE_NEAREST),
    CONSTANT(MODE_CONSTANT), CONSTANT(EXTREMES), CONSTANT(SUM), CONSTANT(MEAN),
    CONSTANT(REQUIRE_VALUES), CONSTANT(OUT_IS_ZERO), CONSTANT(ALLOW_EQUAL_EDGES),
    CONSTANT(ALLOW_NAN_EDGES), CONSTANT(MAX_AXES), CONSTANT(MAX_CATEGORIES), CONSTANT(MIN),
    CONSTANT(MAX), CONSTANT(VARIANCE), CONSTANT(DEVIATION), CONSTANT(COUNT), CONSTANT(QUANTILES),
    CONSTANT(RIGHT_CLOSED), CONSTANT(LAST_CLOSED), CONSTANT(MAX_WINDOW), CONSTANT(MAX_CLAHE_TILES),
    CONSTANT(MAX_CLASSES),
    /* And those of programs. */
    OWN(SLOT_BITS), OWN(CONSTANT_SLOT), OWN(FOUND_SLOT), OWN(FIRST_ARRAY_SLOT), OWN(MAX_SLOTS),
    OWN(ANY_LENGTH), OWN(FOUND_LENGTH)};
// clang-format on

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    PyMethodDef *const groups[] = {arrow_methods,     call_methods, dlpack_methods,
                                   histogram_methods, plan_methods, saved_methods,
                                   selection_methods, step_methods, xla_methods};
    if (PyArray_ImportNumPyAPI() < 0)
        return NULL;
    PyObject *module =
        prepare_contexts() && prepare_scratch() ? PyModule_Create(&definition) : PyErr_NoMemory();
    for (size_t i = 0; module && i < sizeof groups / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, groups[i]) != 0)
            Py_CLEAR(module);
    for (size_t i = 0; module && i < sizeof constants / sizeof *constants; i++)
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) != 0)
            Py_CLEAR(module);
    if (module && PyModule_AddStringConstant(module, "version", bty_version()) != 0)
        Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    if (module)
        PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
