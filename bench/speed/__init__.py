"""hookd's speed and memory against its targets: `python -m bench.speed --help`."""
