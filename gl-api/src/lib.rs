//! What each OpenGL command is, and how to call it.
