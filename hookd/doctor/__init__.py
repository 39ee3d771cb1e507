"""The checks behind `hookd doctor`. None of them starts the daemon or changes what it stores."""
