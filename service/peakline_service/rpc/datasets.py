"""The calls of `DatasetService`."""

import asyncio

from peakline_client.v1 import datasets_pb2 as contract
from peakline_client.wire.arrays import read_array, read_weights
from peakline_client.wire.ids import new_id
from peakline_service.jobs.job import Jobs
from peakline_service.rpc.call import Call
from peakline_service.rpc.dataset_sizes import DatasetSizes
from peakline_service.store.catalogue import encoded, lifetime
from peakline_service.store.chunks import Chunk
from peakline_service.store.datasets import Datasets, spans
from peakline_service.store.tenants import Store


class DatasetService:
    def __init__(self, store: Store, jobs: Jobs) -> None:
        self._metrics = jobs.metrics
        self._limits = jobs.limits
        self._sizes = DatasetSizes(jobs.settings.max_dataset_values)
        self._store = store

    async def CreateDataset(self, request: contract.CreateDatasetRequest, call: Call) -> contract.CreateDatasetResponse:
        ttl_seconds = request.ttl_seconds if request.HasField("ttl_seconds") else None
        record = await self._store.do(self._datasets(call).create, request.dataset or new_id(), ttl_seconds)
        return contract.CreateDatasetResponse(dataset=lifetime(record))

    async def Append(self, call: Call) -> None:
        datasets = self._datasets(call)
        with self._limits.upload():
            coming = asyncio.ensure_future(call.read())
            try:
                while request := await coming:
                    coming = asyncio.ensure_future(call.read())  # the next chunk arrives while this one is written
                    offset = await self._store.do(self._append, datasets, request)
                    await call.write(contract.AppendResponse(offset=offset))
            finally:
                if not coming.cancel() and not coming.cancelled():
                    coming.exception()  # or asyncio would log it

    async def GetOffset(self, request: contract.GetOffsetRequest, call: Call) -> contract.GetOffsetResponse:
        offset = await self._store.do(self._datasets(call).offset, request.dataset, request.producer)
        return contract.GetOffsetResponse(offset=offset)

    async def DescribeDataset(
        self, request: contract.DescribeDatasetRequest, call: Call
    ) -> contract.DescribeDatasetResponse:
        record, frozen, shape = await self._store.do(self._datasets(call).freeze, request.dataset)
        return contract.DescribeDatasetResponse(
            dataset=lifetime(record),
            column_count=shape.column_count,
            column_names=shape.column_names,
            producers=spans(frozen),
        )

    async def ListDatasets(self, request: contract.ListDatasetsRequest, call: Call) -> contract.ListDatasetsResponse:
        found, token = await self._store.do(self._datasets(call).catalogue.page, request.page_size, request.page_token)
        return contract.ListDatasetsResponse(datasets=[lifetime(record) for _, record in found], next_page_token=token)

    async def DeleteDataset(self, request: contract.DeleteDatasetRequest, call: Call) -> contract.DeleteDatasetResponse:
        existed = await self._store.do(self._datasets(call).catalogue.delete, request.dataset)
        return contract.DeleteDatasetResponse(existed=existed)

    def _datasets(self, call: Call) -> Datasets:
        return self._store.tenant(call.tenant).datasets

    def _append(self, datasets: Datasets, request: contract.AppendRequest) -> int:
        if request.HasField("at_end"):
            encoded(request.at_end.request_id, "A request id")
        first_row = min(request.offset, 2**62)  # errors count rows from the offset, or else within the chunk
        rows = read_array(request.chunk.rows)
        self._limits.require_shape(*rows.shape)
        chunk = Chunk.checked(rows, read_weights(request.chunk), request.ids, first_row)
        place = getattr(request, request.WhichOneof("place") or "", None)
        start = place if isinstance(place, int) else None
        self._sizes.require_room(datasets, request.dataset, request.producer, start, rows.shape)
        offset = datasets.append(request.dataset, request.producer, chunk, place, request.column_names)
        self._metrics.appended_rows.inc(len(chunk))
        self._metrics.appended_bytes.inc(chunk.rows.nbytes)
        return offset
