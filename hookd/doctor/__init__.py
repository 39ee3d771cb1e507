"""The checks behind hookd doctor. None starts the daemon, or changes what it keeps."""
