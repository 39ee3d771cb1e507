"""Guards: exact checks, each of which belongs to one written rule. None of this needs a daemon or a model.

`files` reads them, `engine` runs them, and `rulebook` knows which are on. `trial` tries them on a project,
and `drafting` has an agent write them.
"""
