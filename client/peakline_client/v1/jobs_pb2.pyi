import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from peakline_client.v1 import array_pb2 as _array_pb2
from peakline_client.v1 import datasets_pb2 as _datasets_pb2
from peakline_client.v1 import options_pb2 as _options_pb2
from peakline_client.v1 import result_pb2 as _result_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class JobState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    JOB_STATE_UNSPECIFIED: _ClassVar[JobState]
    JOB_STATE_QUEUED: _ClassVar[JobState]
    JOB_STATE_RUNNING: _ClassVar[JobState]
    JOB_STATE_SUCCEEDED: _ClassVar[JobState]
    JOB_STATE_FAILED: _ClassVar[JobState]
    JOB_STATE_CANCELLED: _ClassVar[JobState]

class ChangeKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CHANGE_KIND_UNSPECIFIED: _ClassVar[ChangeKind]
    CHANGE_KIND_BORN: _ClassVar[ChangeKind]
    CHANGE_KIND_DIED: _ClassVar[ChangeKind]
    CHANGE_KIND_SPLIT: _ClassVar[ChangeKind]
    CHANGE_KIND_MERGED: _ClassVar[ChangeKind]
JOB_STATE_UNSPECIFIED: JobState
JOB_STATE_QUEUED: JobState
JOB_STATE_RUNNING: JobState
JOB_STATE_SUCCEEDED: JobState
JOB_STATE_FAILED: JobState
JOB_STATE_CANCELLED: JobState
CHANGE_KIND_UNSPECIFIED: ChangeKind
CHANGE_KIND_BORN: ChangeKind
CHANGE_KIND_DIED: ChangeKind
CHANGE_KIND_SPLIT: ChangeKind
CHANGE_KIND_MERGED: ChangeKind

class Job(_message.Message):
    __slots__ = ("id", "state", "progress", "options", "inputs", "datasets", "row_count", "previous_job", "attempts", "failure", "created", "expires", "column_names", "generation")
    ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    DATASETS_FIELD_NUMBER: _ClassVar[int]
    ROW_COUNT_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_JOB_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_FIELD_NUMBER: _ClassVar[int]
    COLUMN_NAMES_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    id: str
    state: JobState
    progress: _result_pb2.Progress
    options: _options_pb2.Options
    inputs: _containers.RepeatedCompositeFieldContainer[_datasets_pb2.Span]
    datasets: _containers.RepeatedScalarFieldContainer[str]
    row_count: int
    previous_job: str
    attempts: int
    failure: Failure
    created: _timestamp_pb2.Timestamp
    expires: _timestamp_pb2.Timestamp
    column_names: _containers.RepeatedScalarFieldContainer[str]
    generation: int
    def __init__(self, id: _Optional[str] = ..., state: _Optional[_Union[JobState, str]] = ..., progress: _Optional[_Union[_result_pb2.Progress, _Mapping]] = ..., options: _Optional[_Union[_options_pb2.Options, _Mapping]] = ..., inputs: _Optional[_Iterable[_Union[_datasets_pb2.Span, _Mapping]]] = ..., datasets: _Optional[_Iterable[str]] = ..., row_count: _Optional[int] = ..., previous_job: _Optional[str] = ..., attempts: _Optional[int] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ..., created: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., expires: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., column_names: _Optional[_Iterable[str]] = ..., generation: _Optional[int] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("code", "reason", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    reason: str
    message: str
    def __init__(self, code: _Optional[int] = ..., reason: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class ResultPart(_message.Message):
    __slots__ = ("summary", "per_cluster", "per_row", "ids", "cluster_ids", "changes")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    PER_CLUSTER_FIELD_NUMBER: _ClassVar[int]
    PER_ROW_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_IDS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    summary: _result_pb2.Summary
    per_cluster: _result_pb2.PerCluster
    per_row: _result_pb2.PerRow
    ids: _datasets_pb2.Ids
    cluster_ids: _datasets_pb2.Ids
    changes: Changes
    def __init__(self, summary: _Optional[_Union[_result_pb2.Summary, _Mapping]] = ..., per_cluster: _Optional[_Union[_result_pb2.PerCluster, _Mapping]] = ..., per_row: _Optional[_Union[_result_pb2.PerRow, _Mapping]] = ..., ids: _Optional[_Union[_datasets_pb2.Ids, _Mapping]] = ..., cluster_ids: _Optional[_Union[_datasets_pb2.Ids, _Mapping]] = ..., changes: _Optional[_Union[Changes, _Mapping]] = ...) -> None: ...

class Changes(_message.Message):
    __slots__ = ("kinds", "cluster_ids", "related_counts", "related")
    KINDS_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_IDS_FIELD_NUMBER: _ClassVar[int]
    RELATED_COUNTS_FIELD_NUMBER: _ClassVar[int]
    RELATED_FIELD_NUMBER: _ClassVar[int]
    kinds: _containers.RepeatedScalarFieldContainer[ChangeKind]
    cluster_ids: _containers.RepeatedScalarFieldContainer[int]
    related_counts: _containers.RepeatedScalarFieldContainer[int]
    related: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, kinds: _Optional[_Iterable[_Union[ChangeKind, str]]] = ..., cluster_ids: _Optional[_Iterable[int]] = ..., related_counts: _Optional[_Iterable[int]] = ..., related: _Optional[_Iterable[int]] = ...) -> None: ...

class StartJobRequest(_message.Message):
    __slots__ = ("datasets", "options", "request_id", "previous_job", "ttl_seconds")
    DATASETS_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_JOB_FIELD_NUMBER: _ClassVar[int]
    TTL_SECONDS_FIELD_NUMBER: _ClassVar[int]
    datasets: _containers.RepeatedScalarFieldContainer[str]
    options: _options_pb2.Options
    request_id: str
    previous_job: str
    ttl_seconds: float
    def __init__(self, datasets: _Optional[_Iterable[str]] = ..., options: _Optional[_Union[_options_pb2.Options, _Mapping]] = ..., request_id: _Optional[str] = ..., previous_job: _Optional[str] = ..., ttl_seconds: _Optional[float] = ...) -> None: ...

class StartJobResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: str
    def __init__(self, job: _Optional[str] = ...) -> None: ...

class DescribeJobRequest(_message.Message):
    __slots__ = ("job", "page_token")
    JOB_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    job: str
    page_token: str
    def __init__(self, job: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class DescribeJobResponse(_message.Message):
    __slots__ = ("job", "next_page_token")
    JOB_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    job: Job
    next_page_token: str
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class WatchJobRequest(_message.Message):
    __slots__ = ("job", "generation")
    JOB_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    job: str
    generation: int
    def __init__(self, job: _Optional[str] = ..., generation: _Optional[int] = ...) -> None: ...

class WatchJobResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class GetResultRequest(_message.Message):
    __slots__ = ("job", "generation")
    JOB_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    job: str
    generation: int
    def __init__(self, job: _Optional[str] = ..., generation: _Optional[int] = ...) -> None: ...

class GetResultResponse(_message.Message):
    __slots__ = ("part",)
    PART_FIELD_NUMBER: _ClassVar[int]
    part: ResultPart
    def __init__(self, part: _Optional[_Union[ResultPart, _Mapping]] = ...) -> None: ...

class AssignRequest(_message.Message):
    __slots__ = ("job", "rows", "array", "first_row", "column_names", "generation", "level")
    JOB_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROW_FIELD_NUMBER: _ClassVar[int]
    COLUMN_NAMES_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    job: str
    rows: _containers.RepeatedCompositeFieldContainer[_array_pb2.Row]
    array: _array_pb2.Array
    first_row: int
    column_names: _containers.RepeatedScalarFieldContainer[str]
    generation: int
    level: int
    def __init__(self, job: _Optional[str] = ..., rows: _Optional[_Iterable[_Union[_array_pb2.Row, _Mapping]]] = ..., array: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., first_row: _Optional[int] = ..., column_names: _Optional[_Iterable[str]] = ..., generation: _Optional[int] = ..., level: _Optional[int] = ...) -> None: ...

class AssignResponse(_message.Message):
    __slots__ = ("labels", "noise", "confidence", "cluster_ids", "generation", "own_level")
    LABELS_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_IDS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    OWN_LEVEL_FIELD_NUMBER: _ClassVar[int]
    labels: _containers.RepeatedScalarFieldContainer[int]
    noise: _containers.RepeatedScalarFieldContainer[bool]
    confidence: _containers.RepeatedScalarFieldContainer[float]
    cluster_ids: _containers.RepeatedScalarFieldContainer[int]
    generation: int
    own_level: bool
    def __init__(self, labels: _Optional[_Iterable[int]] = ..., noise: _Optional[_Iterable[bool]] = ..., confidence: _Optional[_Iterable[float]] = ..., cluster_ids: _Optional[_Iterable[int]] = ..., generation: _Optional[int] = ..., own_level: _Optional[bool] = ...) -> None: ...

class RecutRequest(_message.Message):
    __slots__ = ("job", "options")
    JOB_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    job: str
    options: _options_pb2.Options
    def __init__(self, job: _Optional[str] = ..., options: _Optional[_Union[_options_pb2.Options, _Mapping]] = ...) -> None: ...

class RecutResponse(_message.Message):
    __slots__ = ("part",)
    PART_FIELD_NUMBER: _ClassVar[int]
    part: ResultPart
    def __init__(self, part: _Optional[_Union[ResultPart, _Mapping]] = ...) -> None: ...

class CancelJobRequest(_message.Message):
    __slots__ = ("job", "generation")
    JOB_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    job: str
    generation: int
    def __init__(self, job: _Optional[str] = ..., generation: _Optional[int] = ...) -> None: ...

class CancelJobResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class ListJobsRequest(_message.Message):
    __slots__ = ("page_size", "page_token", "dataset")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    dataset: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., dataset: _Optional[str] = ...) -> None: ...

class ListJobsResponse(_message.Message):
    __slots__ = ("jobs", "next_page_token")
    JOBS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    jobs: _containers.RepeatedCompositeFieldContainer[Job]
    next_page_token: str
    def __init__(self, jobs: _Optional[_Iterable[_Union[Job, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class DeleteJobRequest(_message.Message):
    __slots__ = ("job", "generation")
    JOB_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    job: str
    generation: int
    def __init__(self, job: _Optional[str] = ..., generation: _Optional[int] = ...) -> None: ...

class DeleteJobResponse(_message.Message):
    __slots__ = ("existed", "spared_generation")
    EXISTED_FIELD_NUMBER: _ClassVar[int]
    SPARED_GENERATION_FIELD_NUMBER: _ClassVar[int]
    existed: bool
    spared_generation: int
    def __init__(self, existed: _Optional[bool] = ..., spared_generation: _Optional[int] = ...) -> None: ...
