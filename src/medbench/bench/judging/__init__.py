"""Statistics and verdicts over measured rows: frames in, frames out."""
