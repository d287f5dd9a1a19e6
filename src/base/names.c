#include "base/types.h"

const char *bty_version(void) {
    return BTY_VERSION_TEXT;
}

const char *bty_status_text(bty_status status) {
    switch (status) {
    case BTY_OK: return "success";
    case BTY_ERROR_ARGUMENT: return "invalid argument";
    case BTY_ERROR_MEMORY: return "out of memory";
    case BTY_ERROR_NO_DEVICE: return "no such GPU";
    case BTY_ERROR_DEVICE: return "GPU failure";
    case BTY_ERROR_LIMIT: return "limit exceeded";
    case BTY_ERROR_OVERFLOW: return "integer overflow";
    case BTY_ERROR_MISMATCH: return "histograms differ";
    case BTY_ERROR_FORMAT: return "unreadable exported state";
    case BTY_ERROR_RANGE: return "data out of range";
    case BTY_ERROR_MPI: return "MPI failure";
    case BTY_ERROR_INTERRUPTED: return "interrupted";
    }
    return "unknown status";
}

size_t bty_type_size(bty_type type) {
    return (size_t)bty_size_of(type);
}

const char *bty_type_name(bty_type type) {
    static const char *const names[BTY_TYPE_END] = {NULL,  "bool", "u8",  "i8",  "u16",
                                                    "i16", "u32",  "i32", "u64", "i64",
                                                    "f16", "bf16", "f32", "f64"};
    return (unsigned)type < BTY_TYPE_END ? names[type] : NULL;
}
