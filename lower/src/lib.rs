//! A toolkit that lowers languages to the compute IR.
