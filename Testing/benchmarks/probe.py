"""Times one job with whichever SonoCut is on the path, by names that release 0.1 has too.

Its arguments are the job, and a numpy archive of its inputs. It prints the median milliseconds.
"""

import statistics
import sys
import time

import numpy as np

import sonocut


def biopsy(inputs):
    # In 0.1 the beam always ran down the rows.
    beam = {} if sonocut.__file__.startswith(str(inputs["release"])) else {"beam": (0, 1, 0)}
    marks = {"skin": (0, 0, 0), "trachea": inputs["trachea"], **beam}
    return sonocut.plan_biopsy(inputs["mask"], inputs["spacing"], image=inputs["image"], **marks)


def xu(inputs):
    return sonocut.segment_fibroid(inputs["image"], inputs["box"], method="paper", expected_area=inputs["mask"].sum())


def zhao(inputs):
    return sonocut.segment_nodule(inputs["image"], inputs["box"], method="paper")


JOBS = {"biopsy": (biopsy, 3), "xu": (xu, 15), "zhao": (zhao, 15)}
"""Each with its number of runs."""

if __name__ == "__main__":
    job, runs = JOBS[sys.argv[1]]
    arrays = dict(np.load(sys.argv[2]))
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        job(arrays)
        times.append(1000 * (time.perf_counter() - start))
    print(statistics.median(times[1:]))
