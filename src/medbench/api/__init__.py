"""All that the commands call, and that `import medbench` offers."""
