from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Missing(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MISSING_UNSPECIFIED: _ClassVar[Missing]
    MISSING_PLACE: _ClassVar[Missing]
    MISSING_REFUSE: _ClassVar[Missing]

class Method(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    METHOD_UNSPECIFIED: _ClassVar[Method]
    METHOD_AUTO: _ClassVar[Method]
    METHOD_ADAPTIVE_SPECTRAL: _ClassVar[Method]
    METHOD_SELF_TUNING_SPECTRAL: _ClassVar[Method]
    METHOD_NATURAL_PEAKS: _ClassVar[Method]
    METHOD_DENSITY_PEAKS: _ClassVar[Method]
    METHOD_NATURAL_GRAPH: _ClassVar[Method]

class Metric(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    METRIC_UNSPECIFIED: _ClassVar[Metric]
    METRIC_EUCLIDEAN: _ClassVar[Metric]
    METRIC_COSINE: _ClassVar[Metric]
    METRIC_HAVERSINE: _ClassVar[Metric]

class Scale(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SCALE_UNSPECIFIED: _ClassVar[Scale]
    SCALE_AUTO: _ClassVar[Scale]
    SCALE_NONE: _ClassVar[Scale]
    SCALE_STANDARD: _ClassVar[Scale]
    SCALE_MINMAX: _ClassVar[Scale]

class Search(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SEARCH_UNSPECIFIED: _ClassVar[Search]
    SEARCH_AUTO: _ClassVar[Search]
    SEARCH_EXACT: _ClassVar[Search]
    SEARCH_APPROXIMATE: _ClassVar[Search]

class Eigenvectors(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EIGENVECTORS_UNSPECIFIED: _ClassVar[Eigenvectors]
    EIGENVECTORS_LAPLACIAN_SCORE: _ClassVar[Eigenvectors]
    EIGENVECTORS_EIGENVALUE: _ClassVar[Eigenvectors]

class Kernel(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    KERNEL_UNSPECIFIED: _ClassVar[Kernel]
    KERNEL_GAUSSIAN: _ClassVar[Kernel]
    KERNEL_CUTOFF: _ClassVar[Kernel]
MISSING_UNSPECIFIED: Missing
MISSING_PLACE: Missing
MISSING_REFUSE: Missing
METHOD_UNSPECIFIED: Method
METHOD_AUTO: Method
METHOD_ADAPTIVE_SPECTRAL: Method
METHOD_SELF_TUNING_SPECTRAL: Method
METHOD_NATURAL_PEAKS: Method
METHOD_DENSITY_PEAKS: Method
METHOD_NATURAL_GRAPH: Method
METRIC_UNSPECIFIED: Metric
METRIC_EUCLIDEAN: Metric
METRIC_COSINE: Metric
METRIC_HAVERSINE: Metric
SCALE_UNSPECIFIED: Scale
SCALE_AUTO: Scale
SCALE_NONE: Scale
SCALE_STANDARD: Scale
SCALE_MINMAX: Scale
SEARCH_UNSPECIFIED: Search
SEARCH_AUTO: Search
SEARCH_EXACT: Search
SEARCH_APPROXIMATE: Search
EIGENVECTORS_UNSPECIFIED: Eigenvectors
EIGENVECTORS_LAPLACIAN_SCORE: Eigenvectors
EIGENVECTORS_EIGENVALUE: Eigenvectors
KERNEL_UNSPECIFIED: Kernel
KERNEL_GAUSSIAN: Kernel
KERNEL_CUTOFF: Kernel

class Options(_message.Message):
    __slots__ = ("method", "n_clusters", "metric", "scale", "search", "noise_sensitivity", "decision_graph", "min_cluster_size", "resolution", "max_link_distance", "neighbours", "pair_share", "peak_threshold", "max_clusters", "eigenvectors", "scale_neighbour", "relay_share", "cutoff_distance", "kernel", "keep_steps", "level", "missing")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    N_CLUSTERS_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    NOISE_SENSITIVITY_FIELD_NUMBER: _ClassVar[int]
    DECISION_GRAPH_FIELD_NUMBER: _ClassVar[int]
    MIN_CLUSTER_SIZE_FIELD_NUMBER: _ClassVar[int]
    RESOLUTION_FIELD_NUMBER: _ClassVar[int]
    MAX_LINK_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    NEIGHBOURS_FIELD_NUMBER: _ClassVar[int]
    PAIR_SHARE_FIELD_NUMBER: _ClassVar[int]
    PEAK_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    MAX_CLUSTERS_FIELD_NUMBER: _ClassVar[int]
    EIGENVECTORS_FIELD_NUMBER: _ClassVar[int]
    SCALE_NEIGHBOUR_FIELD_NUMBER: _ClassVar[int]
    RELAY_SHARE_FIELD_NUMBER: _ClassVar[int]
    CUTOFF_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    KERNEL_FIELD_NUMBER: _ClassVar[int]
    KEEP_STEPS_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    MISSING_FIELD_NUMBER: _ClassVar[int]
    method: Method
    n_clusters: int
    metric: Metric
    scale: Scale
    search: Search
    noise_sensitivity: float
    decision_graph: bool
    min_cluster_size: float
    resolution: float
    max_link_distance: float
    neighbours: int
    pair_share: float
    peak_threshold: float
    max_clusters: int
    eigenvectors: Eigenvectors
    scale_neighbour: int
    relay_share: float
    cutoff_distance: float
    kernel: Kernel
    keep_steps: bool
    level: int
    missing: Missing
    def __init__(self, method: _Optional[_Union[Method, str]] = ..., n_clusters: _Optional[int] = ..., metric: _Optional[_Union[Metric, str]] = ..., scale: _Optional[_Union[Scale, str]] = ..., search: _Optional[_Union[Search, str]] = ..., noise_sensitivity: _Optional[float] = ..., decision_graph: _Optional[bool] = ..., min_cluster_size: _Optional[float] = ..., resolution: _Optional[float] = ..., max_link_distance: _Optional[float] = ..., neighbours: _Optional[int] = ..., pair_share: _Optional[float] = ..., peak_threshold: _Optional[float] = ..., max_clusters: _Optional[int] = ..., eigenvectors: _Optional[_Union[Eigenvectors, str]] = ..., scale_neighbour: _Optional[int] = ..., relay_share: _Optional[float] = ..., cutoff_distance: _Optional[float] = ..., kernel: _Optional[_Union[Kernel, str]] = ..., keep_steps: _Optional[bool] = ..., level: _Optional[int] = ..., missing: _Optional[_Union[Missing, str]] = ...) -> None: ...
