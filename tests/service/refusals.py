import pytest


def refusal(kind, call, *arguments, **options):
    """The error of this kind that the call raises."""
    with pytest.raises(kind) as caught:
        call(*arguments, **options)
    return caught.value
