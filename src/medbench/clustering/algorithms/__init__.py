"""The built-in algorithms, a file each, and the measures of a partition's quality."""
