"""Performs a Job."""

from ...protocol import Job
from . import standard, varied

job = Job.from_command_line()
job.choose(*standard.NETWORKS, *varied.NETWORKS).measure().send()
