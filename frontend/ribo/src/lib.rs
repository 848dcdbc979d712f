//! The ribo language: syntax, names, types and diagnostics.
