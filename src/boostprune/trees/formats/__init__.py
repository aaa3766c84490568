"""Read a library's model as a tree sum, and write one back. One file per library."""
