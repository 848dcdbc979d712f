//! Ribo as a library.
