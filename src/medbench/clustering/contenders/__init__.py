"""One file for each kind of contender. The file's name is the key that a study uses."""
