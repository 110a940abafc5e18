"""Statistics over measured rows: frames in, frames out."""
