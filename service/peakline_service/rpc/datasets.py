"""The calls of `DatasetService`."""

import asyncio

from peakline_client.v1 import datasets_pb2 as contract
from peakline_client.v1.stored_pb2 import StoredShape
from peakline_client.wire.arrays import read_weights
from peakline_client.wire.ids import new_id
from peakline_service.rpc.call import Call
from peakline_service.rpc.dataset_sizes import DatasetSizes
from peakline_service.rpc.messages import given, read_chunk
from peakline_service.rpc.pages import fill_page, read_token
from peakline_service.storage.catalogue import encoded, lifetime
from peakline_service.storage.chunks import Chunk, conformed
from peakline_service.storage.datasets import Datasets, rows_by_producer
from peakline_service.storage.tenants import Store
from peakline_service.workers.admission import Admission


class DatasetService:
    def __init__(self, store: Store, admission: Admission) -> None:
        self._metrics = admission.metrics
        self._limits = admission.limits
        self._sizes = DatasetSizes(admission.settings.max_dataset_values)
        self._store = store

    async def CreateDataset(self, request: contract.CreateDatasetRequest, call: Call) -> contract.CreateDatasetResponse:
        ttl_seconds = given(request, "ttl_seconds")
        record = await self._store.do(self._datasets(call).create, request.dataset or new_id(), ttl_seconds)
        return contract.CreateDatasetResponse(dataset=lifetime(record))

    async def Append(self, call: Call) -> None:
        datasets = self._datasets(call)
        generations: dict[str, int] = {}  # of the datasets that this call has met
        with self._limits.upload():
            coming = asyncio.ensure_future(call.read())
            try:
                while request := await coming:
                    coming = asyncio.ensure_future(call.read())  # the next chunk arrives while this one is written
                    generation = given(request, "generation", generations.get(request.dataset))
                    reply = await self._store.do(self._append, datasets, request, generation)
                    generations[request.dataset] = reply.generation
                    await call.write(reply)
            finally:
                if not coming.cancel() and not coming.cancelled():
                    coming.exception()  # or asyncio would log it

    async def GetOffset(self, request: contract.GetOffsetRequest, call: Call) -> contract.GetOffsetResponse:
        return await self._store.do(_offset, self._datasets(call), request)

    async def DescribeDataset(
        self, request: contract.DescribeDatasetRequest, call: Call
    ) -> contract.DescribeDatasetResponse:
        return await self._store.do(_describe, self._datasets(call), request)

    async def ListDatasets(self, request: contract.ListDatasetsRequest, call: Call) -> contract.ListDatasetsResponse:
        page = self._datasets(call).catalogue.page
        found, token = await self._store.do(
            page, request.page_size, request.page_token, lambda _, record: contract.Dataset(**lifetime(record))
        )
        return contract.ListDatasetsResponse(datasets=found, next_page_token=token)

    async def DeleteDataset(self, request: contract.DeleteDatasetRequest, call: Call) -> contract.DeleteDatasetResponse:
        delete = self._datasets(call).catalogue.delete
        deletion = await self._store.do(delete, request.dataset, given(request, "generation"))
        return contract.DeleteDatasetResponse(**deletion._asdict())

    def _datasets(self, call: Call) -> Datasets:
        return self._store.tenant(call.tenant).datasets

    def _append(
        self, datasets: Datasets, request: contract.AppendRequest, generation: int | None
    ) -> contract.AppendResponse:
        if request.HasField("at_end"):
            encoded(request.at_end.request_id, "A request id")
        first_row = min(request.offset, 2**62)  # errors count rows from the offset, or else within the chunk
        table, (dataset, _) = read_chunk(request.chunk.rows), datasets.catalogue.find(request.dataset, generation)
        has_empty_column = not table.schema.kinds.all()
        known = datasets.shape(dataset) if has_empty_column else StoredShape()
        rows, schema = table = conformed(table, request.column_names, known)
        self._limits.require_shape(*rows.shape)
        chunk = Chunk.checked(table, read_weights(request.chunk), request.ids, first_row)
        place = getattr(request, request.WhichOneof("place") or "", None)
        start = place if isinstance(place, int) else None
        self._sizes.require_room(datasets, dataset, request.producer, start, rows.shape)
        offset = datasets.append(dataset, request.producer, chunk, place, schema.names)
        self._metrics.appended_rows.inc(len(chunk))
        self._metrics.appended_bytes.inc(chunk.rows.nbytes)
        return contract.AppendResponse(offset=offset, generation=dataset.generation)


def _offset(datasets: Datasets, request: contract.GetOffsetRequest) -> contract.GetOffsetResponse:
    dataset, _ = datasets.catalogue.find(request.dataset)
    return contract.GetOffsetResponse(offset=datasets.offset(dataset, request.producer), generation=dataset.generation)


def _describe(datasets: Datasets, request: contract.DescribeDatasetRequest) -> contract.DescribeDatasetResponse:
    generation, skipped = read_token(request.page_token)
    dataset, record = datasets.catalogue.find(request.dataset, generation)
    frozen, shape = datasets.freeze(dataset)
    reply = contract.DescribeDatasetResponse(dataset=lifetime(record), column_count=shape.column_count)
    # Names first: they never change, so a producer that begins between two pages hides none.
    lists = [(reply.column_names, shape.column_names), (reply.producers, rows_by_producer(frozen))]
    fill_page(reply, lists, dataset.generation, skipped)
    return reply
