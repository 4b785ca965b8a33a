//! Xenos shader microcode: parser, disassembler, interpreter and SPIR-V translator.
