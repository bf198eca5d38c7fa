import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from peakline_client.v1 import jobs_pb2 as _jobs_pb2
from peakline_client.v1 import options_pb2 as _options_pb2
from peakline_client.v1 import result_pb2 as _result_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StoredHeader(_message.Message):
    __slots__ = ("key", "record", "arrays", "payload_checksum", "part_count")
    KEY_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_CHECKSUM_FIELD_NUMBER: _ClassVar[int]
    PART_COUNT_FIELD_NUMBER: _ClassVar[int]
    key: str
    record: bytes
    arrays: _containers.RepeatedCompositeFieldContainer[StoredArray]
    payload_checksum: int
    part_count: int
    def __init__(self, key: _Optional[str] = ..., record: _Optional[bytes] = ..., arrays: _Optional[_Iterable[_Union[StoredArray, _Mapping]]] = ..., payload_checksum: _Optional[int] = ..., part_count: _Optional[int] = ...) -> None: ...

class StoredArray(_message.Message):
    __slots__ = ("name", "type", "shape")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ...) -> None: ...

class StoredEntry(_message.Message):
    __slots__ = ("id", "created", "ttl_seconds", "job")
    ID_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    TTL_SECONDS_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    id: str
    created: _timestamp_pb2.Timestamp
    ttl_seconds: float
    job: StoredJob
    def __init__(self, id: _Optional[str] = ..., created: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., ttl_seconds: _Optional[float] = ..., job: _Optional[_Union[StoredJob, _Mapping]] = ...) -> None: ...

class StoredShape(_message.Message):
    __slots__ = ("column_count", "id_kind", "column_names", "column_kinds")
    COLUMN_COUNT_FIELD_NUMBER: _ClassVar[int]
    ID_KIND_FIELD_NUMBER: _ClassVar[int]
    COLUMN_NAMES_FIELD_NUMBER: _ClassVar[int]
    COLUMN_KINDS_FIELD_NUMBER: _ClassVar[int]
    column_count: int
    id_kind: str
    column_names: _containers.RepeatedScalarFieldContainer[str]
    column_kinds: bytes
    def __init__(self, column_count: _Optional[int] = ..., id_kind: _Optional[str] = ..., column_names: _Optional[_Iterable[str]] = ..., column_kinds: _Optional[bytes] = ...) -> None: ...

class StoredChunk(_message.Message):
    __slots__ = ("row_count", "request_id")
    ROW_COUNT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    row_count: int
    request_id: str
    def __init__(self, row_count: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class StoredJob(_message.Message):
    __slots__ = ("options", "inputs", "previous", "shape", "longitude_first")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    LONGITUDE_FIRST_FIELD_NUMBER: _ClassVar[int]
    options: _options_pb2.Options
    inputs: _containers.RepeatedCompositeFieldContainer[StoredInput]
    previous: StoredReference
    shape: StoredShape
    longitude_first: bool
    def __init__(self, options: _Optional[_Union[_options_pb2.Options, _Mapping]] = ..., inputs: _Optional[_Iterable[_Union[StoredInput, _Mapping]]] = ..., previous: _Optional[_Union[StoredReference, _Mapping]] = ..., shape: _Optional[_Union[StoredShape, _Mapping]] = ..., longitude_first: _Optional[bool] = ...) -> None: ...

class StoredReference(_message.Message):
    __slots__ = ("id", "generation")
    ID_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    id: str
    generation: int
    def __init__(self, id: _Optional[str] = ..., generation: _Optional[int] = ...) -> None: ...

class StoredInput(_message.Message):
    __slots__ = ("dataset", "row_counts")
    class RowCountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    DATASET_FIELD_NUMBER: _ClassVar[int]
    ROW_COUNTS_FIELD_NUMBER: _ClassVar[int]
    dataset: StoredReference
    row_counts: _containers.ScalarMap[str, int]
    def __init__(self, dataset: _Optional[_Union[StoredReference, _Mapping]] = ..., row_counts: _Optional[_Mapping[str, int]] = ...) -> None: ...

class StoredLease(_message.Message):
    __slots__ = ("attempt", "released", "attempts", "worker_deaths", "replica_deaths", "progress", "store_failures")
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    RELEASED_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    WORKER_DEATHS_FIELD_NUMBER: _ClassVar[int]
    REPLICA_DEATHS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    STORE_FAILURES_FIELD_NUMBER: _ClassVar[int]
    attempt: str
    released: bool
    attempts: int
    worker_deaths: int
    replica_deaths: int
    progress: _result_pb2.Progress
    store_failures: int
    def __init__(self, attempt: _Optional[str] = ..., released: _Optional[bool] = ..., attempts: _Optional[int] = ..., worker_deaths: _Optional[int] = ..., replica_deaths: _Optional[int] = ..., progress: _Optional[_Union[_result_pb2.Progress, _Mapping]] = ..., store_failures: _Optional[int] = ...) -> None: ...

class StoredOutcome(_message.Message):
    __slots__ = ("state", "failure", "attempts", "attempt", "cluster_ids", "lineage", "next_cluster_id")
    STATE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_IDS_FIELD_NUMBER: _ClassVar[int]
    LINEAGE_FIELD_NUMBER: _ClassVar[int]
    NEXT_CLUSTER_ID_FIELD_NUMBER: _ClassVar[int]
    state: _jobs_pb2.JobState
    failure: _jobs_pb2.Failure
    attempts: int
    attempt: str
    cluster_ids: _containers.RepeatedScalarFieldContainer[int]
    lineage: str
    next_cluster_id: int
    def __init__(self, state: _Optional[_Union[_jobs_pb2.JobState, str]] = ..., failure: _Optional[_Union[_jobs_pb2.Failure, _Mapping]] = ..., attempts: _Optional[int] = ..., attempt: _Optional[str] = ..., cluster_ids: _Optional[_Iterable[int]] = ..., lineage: _Optional[str] = ..., next_cluster_id: _Optional[int] = ...) -> None: ...

class StoredReservation(_message.Message):
    __slots__ = ("count",)
    COUNT_FIELD_NUMBER: _ClassVar[int]
    count: int
    def __init__(self, count: _Optional[int] = ...) -> None: ...

class StoredModel(_message.Message):
    __slots__ = ("options", "chosen")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    CHOSEN_FIELD_NUMBER: _ClassVar[int]
    options: _options_pb2.Options
    chosen: _result_pb2.Choices
    def __init__(self, options: _Optional[_Union[_options_pb2.Options, _Mapping]] = ..., chosen: _Optional[_Union[_result_pb2.Choices, _Mapping]] = ...) -> None: ...
