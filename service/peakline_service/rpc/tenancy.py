"""Whose datasets and jobs a call may see."""

import grpc

from peakline_service.store.tenants import Store, Tenant

DEFAULT_TENANT = "default"


def tenant_of(_call: grpc.aio.ServicerContext, store: Store) -> Tenant:
    """Callers are not told apart, so all share one tenant."""
    return store.tenant(DEFAULT_TENANT)
