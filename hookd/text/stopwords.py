"""English words that say nothing of a subject."""

_WORDS = """
a about above after again all also am an and any are aren as at be because been before being below between
both but by can cannot cant could couldn d did didn didnt do does doesn doesnt doing don done dont down during
each either else etc even ever every few for from further had has have having he her here hers him his how
however i if im in into is isn isnt it its itself ive just let lets ll m may me might more most much must my
no nor not now of off on once only onto or other our ours out over own per re s same shall she should shouldn
since so some such t than that thats the their them then there theres these they this those though through
thus to too under until up upon us ve very via was wasn we were what whats when where whether which while who
whom whose why will with within without won wont would yet you your yours
"""

STOP_WORDS = frozenset(_WORDS.split())
