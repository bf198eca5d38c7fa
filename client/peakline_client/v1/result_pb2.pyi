from peakline_client.v1 import options_pb2 as _options_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Place(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PLACE_UNSPECIFIED: _ClassVar[Place]
    PLACE_LOCAL: _ClassVar[Place]
    PLACE_DASK: _ClassVar[Place]
    PLACE_MIXED: _ClassVar[Place]

class ColumnKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    COLUMN_KIND_UNSPECIFIED: _ClassVar[ColumnKind]
    COLUMN_KIND_NUMBER: _ClassVar[ColumnKind]
    COLUMN_KIND_VECTOR: _ClassVar[ColumnKind]
    COLUMN_KIND_TIME: _ClassVar[ColumnKind]
    COLUMN_KIND_CATEGORY: _ClassVar[ColumnKind]

class Treatment(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TREATMENT_UNSPECIFIED: _ClassVar[Treatment]
    TREATMENT_UNCHANGED: _ClassVar[Treatment]
    TREATMENT_SCALED: _ClassVar[Treatment]
    TREATMENT_LOGARITHM: _ClassVar[Treatment]
    TREATMENT_ONE_HOT: _ClassVar[Treatment]
    TREATMENT_IGNORED: _ClassVar[Treatment]
PLACE_UNSPECIFIED: Place
PLACE_LOCAL: Place
PLACE_DASK: Place
PLACE_MIXED: Place
COLUMN_KIND_UNSPECIFIED: ColumnKind
COLUMN_KIND_NUMBER: ColumnKind
COLUMN_KIND_VECTOR: ColumnKind
COLUMN_KIND_TIME: ColumnKind
COLUMN_KIND_CATEGORY: ColumnKind
TREATMENT_UNSPECIFIED: Treatment
TREATMENT_UNCHANGED: Treatment
TREATMENT_SCALED: Treatment
TREATMENT_LOGARITHM: Treatment
TREATMENT_ONE_HOT: Treatment
TREATMENT_IGNORED: Treatment

class Progress(_message.Message):
    __slots__ = ("stage", "share")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    stage: str
    share: float
    def __init__(self, stage: _Optional[str] = ..., share: _Optional[float] = ...) -> None: ...

class Summary(_message.Message):
    __slots__ = ("row_count", "column_count", "cluster_count", "noise_count", "chosen", "stages", "has_structure", "incomplete_count", "unplaced_count")
    ROW_COUNT_FIELD_NUMBER: _ClassVar[int]
    COLUMN_COUNT_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_COUNT_FIELD_NUMBER: _ClassVar[int]
    NOISE_COUNT_FIELD_NUMBER: _ClassVar[int]
    CHOSEN_FIELD_NUMBER: _ClassVar[int]
    STAGES_FIELD_NUMBER: _ClassVar[int]
    HAS_STRUCTURE_FIELD_NUMBER: _ClassVar[int]
    INCOMPLETE_COUNT_FIELD_NUMBER: _ClassVar[int]
    UNPLACED_COUNT_FIELD_NUMBER: _ClassVar[int]
    row_count: int
    column_count: int
    cluster_count: int
    noise_count: int
    chosen: Choices
    stages: _containers.RepeatedCompositeFieldContainer[StageTime]
    has_structure: bool
    incomplete_count: int
    unplaced_count: int
    def __init__(self, row_count: _Optional[int] = ..., column_count: _Optional[int] = ..., cluster_count: _Optional[int] = ..., noise_count: _Optional[int] = ..., chosen: _Optional[_Union[Choices, _Mapping]] = ..., stages: _Optional[_Iterable[_Union[StageTime, _Mapping]]] = ..., has_structure: _Optional[bool] = ..., incomplete_count: _Optional[int] = ..., unplaced_count: _Optional[int] = ...) -> None: ...

class Choices(_message.Message):
    __slots__ = ("method", "neighbours", "scale", "search", "recall", "searched_on", "cutoff_distance", "natural_eigenvalue", "fitness", "unrounded", "levels", "level")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    NEIGHBOURS_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    SEARCHED_ON_FIELD_NUMBER: _ClassVar[int]
    CUTOFF_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    NATURAL_EIGENVALUE_FIELD_NUMBER: _ClassVar[int]
    FITNESS_FIELD_NUMBER: _ClassVar[int]
    UNROUNDED_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    method: _options_pb2.Method
    neighbours: int
    scale: _options_pb2.Scale
    search: _options_pb2.Search
    recall: float
    searched_on: Place
    cutoff_distance: float
    natural_eigenvalue: int
    fitness: float
    unrounded: bool
    levels: _containers.RepeatedScalarFieldContainer[int]
    level: int
    def __init__(self, method: _Optional[_Union[_options_pb2.Method, str]] = ..., neighbours: _Optional[int] = ..., scale: _Optional[_Union[_options_pb2.Scale, str]] = ..., search: _Optional[_Union[_options_pb2.Search, str]] = ..., recall: _Optional[float] = ..., searched_on: _Optional[_Union[Place, str]] = ..., cutoff_distance: _Optional[float] = ..., natural_eigenvalue: _Optional[int] = ..., fitness: _Optional[float] = ..., unrounded: _Optional[bool] = ..., levels: _Optional[_Iterable[int]] = ..., level: _Optional[int] = ...) -> None: ...

class StageTime(_message.Message):
    __slots__ = ("stage", "seconds")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    stage: str
    seconds: float
    def __init__(self, stage: _Optional[str] = ..., seconds: _Optional[float] = ...) -> None: ...

class PerCluster(_message.Message):
    __slots__ = ("centres", "centre_rows", "sizes", "radii", "weights", "representatives", "linkage", "members", "stability", "per_column")
    CENTRES_FIELD_NUMBER: _ClassVar[int]
    CENTRE_ROWS_FIELD_NUMBER: _ClassVar[int]
    SIZES_FIELD_NUMBER: _ClassVar[int]
    RADII_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    REPRESENTATIVES_FIELD_NUMBER: _ClassVar[int]
    LINKAGE_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    STABILITY_FIELD_NUMBER: _ClassVar[int]
    PER_COLUMN_FIELD_NUMBER: _ClassVar[int]
    centres: _containers.RepeatedScalarFieldContainer[float]
    centre_rows: _containers.RepeatedScalarFieldContainer[int]
    sizes: _containers.RepeatedScalarFieldContainer[int]
    radii: _containers.RepeatedScalarFieldContainer[float]
    weights: _containers.RepeatedScalarFieldContainer[float]
    representatives: _containers.RepeatedScalarFieldContainer[int]
    linkage: _containers.RepeatedScalarFieldContainer[float]
    members: _containers.RepeatedScalarFieldContainer[int]
    stability: _containers.RepeatedScalarFieldContainer[float]
    per_column: PerColumn
    def __init__(self, centres: _Optional[_Iterable[float]] = ..., centre_rows: _Optional[_Iterable[int]] = ..., sizes: _Optional[_Iterable[int]] = ..., radii: _Optional[_Iterable[float]] = ..., weights: _Optional[_Iterable[float]] = ..., representatives: _Optional[_Iterable[int]] = ..., linkage: _Optional[_Iterable[float]] = ..., members: _Optional[_Iterable[int]] = ..., stability: _Optional[_Iterable[float]] = ..., per_column: _Optional[_Union[PerColumn, _Mapping]] = ...) -> None: ...

class PerColumn(_message.Message):
    __slots__ = ("kinds", "treatments", "weights", "missing", "unrounded", "names", "categories")
    KINDS_FIELD_NUMBER: _ClassVar[int]
    TREATMENTS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    MISSING_FIELD_NUMBER: _ClassVar[int]
    UNROUNDED_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    kinds: _containers.RepeatedScalarFieldContainer[ColumnKind]
    treatments: _containers.RepeatedScalarFieldContainer[Treatment]
    weights: _containers.RepeatedScalarFieldContainer[float]
    missing: _containers.RepeatedScalarFieldContainer[int]
    unrounded: _containers.RepeatedScalarFieldContainer[bool]
    names: _containers.RepeatedScalarFieldContainer[str]
    categories: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, kinds: _Optional[_Iterable[_Union[ColumnKind, str]]] = ..., treatments: _Optional[_Iterable[_Union[Treatment, str]]] = ..., weights: _Optional[_Iterable[float]] = ..., missing: _Optional[_Iterable[int]] = ..., unrounded: _Optional[_Iterable[bool]] = ..., names: _Optional[_Iterable[str]] = ..., categories: _Optional[_Iterable[str]] = ...) -> None: ...

class PerRow(_message.Message):
    __slots__ = ("labels", "noise", "border", "confidence", "density", "separation")
    LABELS_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    BORDER_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    DENSITY_FIELD_NUMBER: _ClassVar[int]
    SEPARATION_FIELD_NUMBER: _ClassVar[int]
    labels: _containers.RepeatedScalarFieldContainer[int]
    noise: _containers.RepeatedScalarFieldContainer[bool]
    border: _containers.RepeatedScalarFieldContainer[bool]
    confidence: _containers.RepeatedScalarFieldContainer[float]
    density: _containers.RepeatedScalarFieldContainer[float]
    separation: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, labels: _Optional[_Iterable[int]] = ..., noise: _Optional[_Iterable[bool]] = ..., border: _Optional[_Iterable[bool]] = ..., confidence: _Optional[_Iterable[float]] = ..., density: _Optional[_Iterable[float]] = ..., separation: _Optional[_Iterable[float]] = ...) -> None: ...
