"""The embedding model and the reranker: downloading, loading and running them.

The libraries that do this report to their makers unless they are told not to, and they read these switches as
they load. Only this package imports them, so the switches are always set first.
"""

import os

os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_UPDATE_CHECK="1",
    HF_XET_TELEMETRY_ENABLED="false",
)
