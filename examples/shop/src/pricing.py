from fractions import Fraction


def discounted(total_cents: int, percent: int) -> int:
    return round(Fraction(total_cents * (100 - percent), 100))
