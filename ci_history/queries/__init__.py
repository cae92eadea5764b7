"""SQL in, plain values out. The figures are read from the same views that users query."""
