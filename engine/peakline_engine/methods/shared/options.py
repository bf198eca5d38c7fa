"""Options that several methods take, so that each has one type, range and description."""

from typing import Annotated

from pydantic import Field

Neighbours = Annotated[
    int | None,
    Field(ge=1, le=256, description="Link each row to this many nearest rows. By default the method chooses."),
]
PairShare = Annotated[
    float | None,
    Field(gt=0, le=0.5, description="The share of all pairs of rows that count as close: about 0.02 by default."),
]
MinClusterSize = Annotated[
    float | None, Field(gt=0, description="The fewest rows, or the least weight, that a cluster may have.")
]
