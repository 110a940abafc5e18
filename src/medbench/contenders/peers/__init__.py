"""Plug-ins that give each peer library its best settings. The study `peers` uses them."""
