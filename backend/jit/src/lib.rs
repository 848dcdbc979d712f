//! Compiles the compute IR to native code.
