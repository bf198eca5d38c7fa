"""Puts together the two services that use the store."""

import grpc

from peakline_client.v1 import datasets_pb2, datasets_pb2_grpc, jobs_pb2, jobs_pb2_grpc
from peakline_service.jobs.job import Jobs
from peakline_service.rpc.datasets import DatasetService
from peakline_service.rpc.jobs import JobService
from peakline_service.store.models import Models
from peakline_service.store.scheduler import Scheduler
from peakline_service.store.tenants import Store


class StoredServices:
    names = (
        datasets_pb2.DESCRIPTOR.services_by_name["DatasetService"].full_name,
        jobs_pb2.DESCRIPTOR.services_by_name["JobService"].full_name,
    )

    def __init__(self, server: grpc.aio.Server, jobs: Jobs) -> None:
        """Raises `ValueError` if the settings name no usable store."""
        store = Store(jobs.settings.store)
        models = Models(store, jobs.settings.model_cache, jobs.pool.threads)
        jobs.metrics.model_cache.set_function(lambda: models.nbytes)
        self.scheduler = Scheduler(store, jobs, models)
        datasets_pb2_grpc.add_DatasetServiceServicer_to_server(DatasetService(store, jobs.metrics), server)
        jobs_pb2_grpc.add_JobServiceServicer_to_server(JobService(store, jobs, self.scheduler, models), server)
