//! Runs a program and collects its OpenGL calls into a file.
