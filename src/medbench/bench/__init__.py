"""Studies, workers, measuring, judging and the run folder. None of it knows about clustering."""
