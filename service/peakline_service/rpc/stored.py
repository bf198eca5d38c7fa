"""Puts together the two services that use the store."""

from peakline_client.v1 import datasets_pb2, jobs_pb2
from peakline_service.rpc.datasets import DatasetService
from peakline_service.rpc.jobs import JobService
from peakline_service.rpc.routes import Routes
from peakline_service.rpc.status import public_error
from peakline_service.scheduling.models import Models
from peakline_service.scheduling.scheduler import JobScheduler
from peakline_service.storage.tenants import Store
from peakline_service.workers.admission import Admission


def add_stored_services(routes: Routes, admission: Admission) -> JobScheduler:
    """Raises `ValueError` if the settings name no usable store."""
    store = Store(admission.settings.store)
    models = Models(store, admission)
    scheduler = JobScheduler(store, admission, models, public_error)
    routes.add(datasets_pb2.DESCRIPTOR.services_by_name["DatasetService"], DatasetService(store, admission))
    routes.add(jobs_pb2.DESCRIPTOR.services_by_name["JobService"], JobService(store, admission, scheduler, models))
    return scheduler
