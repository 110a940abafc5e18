"""The run folder: `run.json`, the append-only `trials.jsonl`, and what is derived from them."""
