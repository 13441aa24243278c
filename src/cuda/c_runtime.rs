//! The two things that a process which runs learners' kernels needs of the C library.

use std::ffi::{c_int, c_void};

unsafe extern "C" {
    fn fflush(stream: *mut c_void) -> c_int;
    safe fn _exit(status: c_int) -> !;
}

/// The driver writes a kernel's `printf` to C's standard output, which has its own buffer.
pub fn flush_kernel_output() {
    // SAFETY: a null stream means all of them.
    unsafe { fflush(std::ptr::null_mut()) };
}

/// An ordinary exit lets the driver tidy up, and that waits for a kernel that may never end.
pub fn exit_at_once() -> ! {
    _exit(0)
}
