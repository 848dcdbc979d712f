//! Values, limits, handlers and the interpreter for the compute IR.
