"""What happens inside a worker: one trial's time, memory and sites."""
