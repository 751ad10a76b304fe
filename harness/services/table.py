"""The services, by the names that `needs` gives them."""

from harness.config.scenario import Need
from harness.services.gcs import GcsEmulator
from harness.services.protocol import Service
from harness.services.tpu import TpuWorker

SERVICES: dict[Need, Service] = {Need.GCS_EMULATOR: GcsEmulator(), Need.TPU_WORKER: TpuWorker()}
