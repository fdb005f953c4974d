"""What is known of a judge's errors: its scores for outputs that people have labelled too."""

from evalgate.validation import Fraction, Sparse


class GoldItem(Sparse):
    """One output. It has no id, since the judge's errors carry over to other outputs."""

    gold: Fraction
    judged: list[Fraction]
