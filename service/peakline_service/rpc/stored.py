"""Puts together the two services that use the store."""

from peakline_client.v1 import datasets_pb2, jobs_pb2
from peakline_service.jobs.job import Jobs
from peakline_service.rpc.datasets import DatasetService
from peakline_service.rpc.jobs import JobService
from peakline_service.rpc.routes import Routes
from peakline_service.store.models import Models
from peakline_service.store.scheduler import Scheduler
from peakline_service.store.tenants import Store


def add_stored_services(routes: Routes, jobs: Jobs) -> Scheduler:
    """Raises `ValueError` if the settings name no usable store."""
    store = Store(jobs.settings.store)
    models = Models(store, jobs.settings.model_cache, jobs.pool.threads)
    jobs.metrics.model_cache.set_function(lambda: models.nbytes)
    scheduler = Scheduler(store, jobs, models)
    routes.add(datasets_pb2.DESCRIPTOR.services_by_name["DatasetService"], DatasetService(store, jobs))
    routes.add(jobs_pb2.DESCRIPTOR.services_by_name["JobService"], JobService(store, jobs, scheduler, models))
    return scheduler
