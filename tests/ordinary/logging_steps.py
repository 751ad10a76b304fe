import logging
import random

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(process)d %(levelname)s %(message)s")
for step in range(0, 500, 100):
    logging.info(
        "step %d: loss = %.3f (%.1f examples/sec; %.3f sec/batch)",
        step,
        2.3 * 0.99**step,
        random.uniform(900, 1500),
        random.uniform(0.05, 0.2),
    )
