"""The calls of `DatasetService`."""

import asyncio

import grpc

from peakline_client.v1 import datasets_pb2 as contract
from peakline_client.v1.datasets_pb2_grpc import DatasetServiceServicer
from peakline_client.wire.arrays import read_array, read_weights
from peakline_client.wire.ids import new_id
from peakline_service.metrics import Metrics
from peakline_service.rpc.status import answered
from peakline_service.rpc.tenancy import tenant_of
from peakline_service.store.catalogue import encoded, lifetime
from peakline_service.store.chunks import Chunk
from peakline_service.store.datasets import Datasets, spans
from peakline_service.store.tenants import Store

Context = grpc.aio.ServicerContext


class DatasetService(DatasetServiceServicer):
    def __init__(self, store: Store, metrics: Metrics) -> None:
        self.metrics = metrics
        self._store = store

    @answered
    async def CreateDataset(
        self, request: contract.CreateDatasetRequest, context: Context
    ) -> contract.CreateDatasetResponse:
        ttl_seconds = request.ttl_seconds if request.HasField("ttl_seconds") else None
        record = await self._store.do(self._datasets(context).create, request.dataset or new_id(), ttl_seconds)
        return contract.CreateDatasetResponse(dataset=lifetime(record))

    @answered
    async def Append(self, _requests: object, context: Context) -> None:
        datasets = self._datasets(context)
        coming = asyncio.ensure_future(context.read())
        try:
            while request := await coming:
                coming = asyncio.ensure_future(context.read())  # the next chunk arrives while this one is written
                offset = await self._store.do(self._append, datasets, request)
                await context.write(contract.AppendResponse(offset=offset))
        finally:
            coming.cancel()

    @answered
    async def GetOffset(self, request: contract.GetOffsetRequest, context: Context) -> contract.GetOffsetResponse:
        offset = await self._store.do(self._datasets(context).offset, request.dataset, request.producer)
        return contract.GetOffsetResponse(offset=offset)

    @answered
    async def DescribeDataset(
        self, request: contract.DescribeDatasetRequest, context: Context
    ) -> contract.DescribeDatasetResponse:
        record, frozen, shape = await self._store.do(self._datasets(context).freeze, request.dataset)
        return contract.DescribeDatasetResponse(
            dataset=lifetime(record),
            column_count=shape.column_count,
            column_names=shape.column_names,
            producers=spans(frozen),
        )

    @answered
    async def ListDatasets(
        self, request: contract.ListDatasetsRequest, context: Context
    ) -> contract.ListDatasetsResponse:
        found, token = await self._store.do(
            self._datasets(context).catalogue.page, request.page_size, request.page_token
        )
        return contract.ListDatasetsResponse(datasets=[lifetime(record) for _, record in found], next_page_token=token)

    @answered
    async def DeleteDataset(
        self, request: contract.DeleteDatasetRequest, context: Context
    ) -> contract.DeleteDatasetResponse:
        existed = await self._store.do(self._datasets(context).catalogue.delete, request.dataset)
        return contract.DeleteDatasetResponse(existed=existed)

    def _datasets(self, context: Context) -> Datasets:
        return tenant_of(context, self._store).datasets

    def _append(self, datasets: Datasets, request: contract.AppendRequest) -> int:
        if request.HasField("at_end"):
            encoded(request.at_end.request_id, "A request id")
        first_row = min(request.offset, 2**62)  # errors count rows from the offset, or else within the chunk
        chunk = Chunk.checked(read_array(request.chunk.rows), read_weights(request.chunk), request.ids, first_row)
        place = getattr(request, request.WhichOneof("place") or "", None)
        offset = datasets.append(request.dataset, request.producer, chunk, place, request.column_names)
        self.metrics.appended_rows.inc(len(chunk))
        self.metrics.appended_bytes.inc(chunk.rows.nbytes)
        return offset
