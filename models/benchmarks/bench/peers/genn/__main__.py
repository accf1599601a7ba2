"""Performs a Job."""

from ...protocol import Job
from . import standard, varied

job = Job.from_command_line()
network = (standard.NETWORKS | varied.NETWORKS)[job.network](job)
network.measure().send()
