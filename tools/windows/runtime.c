// What Rust's code for Windows expects of Microsoft's C runtime, and MinGW's lacks. Nothing reads either.

int _fltused;
const void *const type_info_vftable;
