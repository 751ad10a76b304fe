"""The services, by the names that `needs` gives them."""

from harness.engine.config.scenario import Need
from harness.engine.services.gcs import GcsEmulator
from harness.engine.services.protocol import Service
from harness.engine.services.tpu import TpuWorker

SERVICES: dict[Need, Service] = {Need.GCS_EMULATOR: GcsEmulator(), Need.TPU_WORKER: TpuWorker()}
