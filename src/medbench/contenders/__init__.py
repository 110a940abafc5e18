"""Whatever is measured, behind one interface."""
