from peakline_client.v1 import array_pb2 as _array_pb2
from peakline_client.v1 import options_pb2 as _options_pb2
from peakline_client.v1 import result_pb2 as _result_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ClusterRequest(_message.Message):
    __slots__ = ("options", "rows", "array", "weights")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    options: _options_pb2.Options
    rows: _containers.RepeatedCompositeFieldContainer[_array_pb2.Row]
    array: _array_pb2.Array
    weights: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, options: _Optional[_Union[_options_pb2.Options, _Mapping]] = ..., rows: _Optional[_Iterable[_Union[_array_pb2.Row, _Mapping]]] = ..., array: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., weights: _Optional[_Iterable[float]] = ...) -> None: ...

class ClusterResponse(_message.Message):
    __slots__ = ("summary", "per_cluster", "per_row")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    PER_CLUSTER_FIELD_NUMBER: _ClassVar[int]
    PER_ROW_FIELD_NUMBER: _ClassVar[int]
    summary: _result_pb2.Summary
    per_cluster: _result_pb2.PerCluster
    per_row: _result_pb2.PerRow
    def __init__(self, summary: _Optional[_Union[_result_pb2.Summary, _Mapping]] = ..., per_cluster: _Optional[_Union[_result_pb2.PerCluster, _Mapping]] = ..., per_row: _Optional[_Union[_result_pb2.PerRow, _Mapping]] = ...) -> None: ...

class ClusterStreamRequest(_message.Message):
    __slots__ = ("start", "chunk", "commit")
    START_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    start: Start
    chunk: _array_pb2.Chunk
    commit: Commit
    def __init__(self, start: _Optional[_Union[Start, _Mapping]] = ..., chunk: _Optional[_Union[_array_pb2.Chunk, _Mapping]] = ..., commit: _Optional[_Union[Commit, _Mapping]] = ...) -> None: ...

class Start(_message.Message):
    __slots__ = ("options", "expected_rows")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_ROWS_FIELD_NUMBER: _ClassVar[int]
    options: _options_pb2.Options
    expected_rows: int
    def __init__(self, options: _Optional[_Union[_options_pb2.Options, _Mapping]] = ..., expected_rows: _Optional[int] = ...) -> None: ...

class Commit(_message.Message):
    __slots__ = ("row_count",)
    ROW_COUNT_FIELD_NUMBER: _ClassVar[int]
    row_count: int
    def __init__(self, row_count: _Optional[int] = ...) -> None: ...

class ClusterStreamResponse(_message.Message):
    __slots__ = ("progress", "summary", "per_cluster", "per_row")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    PER_CLUSTER_FIELD_NUMBER: _ClassVar[int]
    PER_ROW_FIELD_NUMBER: _ClassVar[int]
    progress: _result_pb2.Progress
    summary: _result_pb2.Summary
    per_cluster: _result_pb2.PerCluster
    per_row: _result_pb2.PerRow
    def __init__(self, progress: _Optional[_Union[_result_pb2.Progress, _Mapping]] = ..., summary: _Optional[_Union[_result_pb2.Summary, _Mapping]] = ..., per_cluster: _Optional[_Union[_result_pb2.PerCluster, _Mapping]] = ..., per_row: _Optional[_Union[_result_pb2.PerRow, _Mapping]] = ...) -> None: ...
