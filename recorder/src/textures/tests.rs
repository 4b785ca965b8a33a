//! The cache on a real device, against the CPU decoder.
