import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from peakline_client.v1 import array_pb2 as _array_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Dataset(_message.Message):
    __slots__ = ("id", "created", "expires")
    ID_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_FIELD_NUMBER: _ClassVar[int]
    id: str
    created: _timestamp_pb2.Timestamp
    expires: _timestamp_pb2.Timestamp
    def __init__(self, id: _Optional[str] = ..., created: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., expires: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Ids(_message.Message):
    __slots__ = ("numbers", "texts")
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    numbers: _containers.RepeatedScalarFieldContainer[int]
    texts: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, numbers: _Optional[_Iterable[int]] = ..., texts: _Optional[_Iterable[str]] = ...) -> None: ...

class Span(_message.Message):
    __slots__ = ("dataset", "producer", "row_count")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    PRODUCER_FIELD_NUMBER: _ClassVar[int]
    ROW_COUNT_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    producer: str
    row_count: int
    def __init__(self, dataset: _Optional[str] = ..., producer: _Optional[str] = ..., row_count: _Optional[int] = ...) -> None: ...

class CreateDatasetRequest(_message.Message):
    __slots__ = ("dataset", "ttl_seconds")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    TTL_SECONDS_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    ttl_seconds: float
    def __init__(self, dataset: _Optional[str] = ..., ttl_seconds: _Optional[float] = ...) -> None: ...

class CreateDatasetResponse(_message.Message):
    __slots__ = ("dataset",)
    DATASET_FIELD_NUMBER: _ClassVar[int]
    dataset: Dataset
    def __init__(self, dataset: _Optional[_Union[Dataset, _Mapping]] = ...) -> None: ...

class AppendRequest(_message.Message):
    __slots__ = ("dataset", "producer", "chunk", "ids", "offset", "at_end", "column_names", "generation")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    PRODUCER_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    AT_END_FIELD_NUMBER: _ClassVar[int]
    COLUMN_NAMES_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    producer: str
    chunk: _array_pb2.Chunk
    ids: Ids
    offset: int
    at_end: AtEnd
    column_names: _containers.RepeatedScalarFieldContainer[str]
    generation: int
    def __init__(self, dataset: _Optional[str] = ..., producer: _Optional[str] = ..., chunk: _Optional[_Union[_array_pb2.Chunk, _Mapping]] = ..., ids: _Optional[_Union[Ids, _Mapping]] = ..., offset: _Optional[int] = ..., at_end: _Optional[_Union[AtEnd, _Mapping]] = ..., column_names: _Optional[_Iterable[str]] = ..., generation: _Optional[int] = ...) -> None: ...

class AtEnd(_message.Message):
    __slots__ = ("request_id", "not_before")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    NOT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    not_before: int
    def __init__(self, request_id: _Optional[str] = ..., not_before: _Optional[int] = ...) -> None: ...

class AppendResponse(_message.Message):
    __slots__ = ("offset", "generation")
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    offset: int
    generation: int
    def __init__(self, offset: _Optional[int] = ..., generation: _Optional[int] = ...) -> None: ...

class GetOffsetRequest(_message.Message):
    __slots__ = ("dataset", "producer")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    PRODUCER_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    producer: str
    def __init__(self, dataset: _Optional[str] = ..., producer: _Optional[str] = ...) -> None: ...

class GetOffsetResponse(_message.Message):
    __slots__ = ("offset", "generation")
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    offset: int
    generation: int
    def __init__(self, offset: _Optional[int] = ..., generation: _Optional[int] = ...) -> None: ...

class DescribeDatasetRequest(_message.Message):
    __slots__ = ("dataset", "page_token")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    page_token: str
    def __init__(self, dataset: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class DescribeDatasetResponse(_message.Message):
    __slots__ = ("dataset", "column_count", "producers", "column_names", "next_page_token")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    COLUMN_COUNT_FIELD_NUMBER: _ClassVar[int]
    PRODUCERS_FIELD_NUMBER: _ClassVar[int]
    COLUMN_NAMES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    dataset: Dataset
    column_count: int
    producers: _containers.RepeatedCompositeFieldContainer[Span]
    column_names: _containers.RepeatedScalarFieldContainer[str]
    next_page_token: str
    def __init__(self, dataset: _Optional[_Union[Dataset, _Mapping]] = ..., column_count: _Optional[int] = ..., producers: _Optional[_Iterable[_Union[Span, _Mapping]]] = ..., column_names: _Optional[_Iterable[str]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ListDatasetsRequest(_message.Message):
    __slots__ = ("page_size", "page_token")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListDatasetsResponse(_message.Message):
    __slots__ = ("datasets", "next_page_token")
    DATASETS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    datasets: _containers.RepeatedCompositeFieldContainer[Dataset]
    next_page_token: str
    def __init__(self, datasets: _Optional[_Iterable[_Union[Dataset, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class DeleteDatasetRequest(_message.Message):
    __slots__ = ("dataset", "generation")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    generation: int
    def __init__(self, dataset: _Optional[str] = ..., generation: _Optional[int] = ...) -> None: ...

class DeleteDatasetResponse(_message.Message):
    __slots__ = ("existed", "spared_generation")
    EXISTED_FIELD_NUMBER: _ClassVar[int]
    SPARED_GENERATION_FIELD_NUMBER: _ClassVar[int]
    existed: bool
    spared_generation: int
    def __init__(self, existed: _Optional[bool] = ..., spared_generation: _Optional[int] = ...) -> None: ...
