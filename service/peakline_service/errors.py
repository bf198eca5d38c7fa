"""What a caller may be told of an exception."""

import logging

from peakline_client.errors import InvalidArgument, PeaklineError
from peakline_engine import InvalidInput

log = logging.getLogger(__name__)


def public_error(cause: Exception) -> PeaklineError:
    if isinstance(cause, PeaklineError):
        return cause
    if isinstance(cause, InvalidInput):
        return InvalidArgument(cause.reason, cause.message)
    log.error("A call failed unexpectedly", exc_info=cause)
    return PeaklineError("INTERNAL", "The call failed unexpectedly; the server's log has the cause.")
